const assert = require('node:assert/strict');
const path = require('node:path');
const { offerDownload } = require('../../out/rescue/download');
const { scratch, write } = require('../support/environment');
const { becomes } = require('../support/wait');

describe('a download', () => {
  it('gives the file at its secret path, and nothing at any other', async () => {
    let sent = 0;
    const offer = await offerDownload(
      path.join(write(scratch(), { 'a b.tar.gz': 'content' }), 'a b.tar.gz'),
      () => sent++,
    );
    try {
      for (const wrong of ['', 'a_b.tar.gz'])
        assert.equal((await fetch(`${offer.origin}/${wrong}`)).status, 404);
      const response = await fetch(`${offer.origin}/${offer.path}`);
      assert.deepEqual(
        [await response.text(), response.headers.get('content-disposition')],
        ['content', 'attachment; filename="a_b.tar.gz"'],
      );
      await becomes(() => sent, 1);
    } finally {
      offer.close();
    }
  });
});
