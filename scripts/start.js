// Opens an editor with the packaged extension installed, in a profile of its own.
const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { CHROMIUM_ARGS, installExtension, startCodeServer } = require('./lib/code-server');
const { CACHE, PROJECT, chromium, codeServer, run, script } = require('./lib/tools');
const { build, packageVsix } = require('./lib/vsix');

const PROFILE = path.join(CACHE, 'profile');

async function startDesktop(vsix, folder) {
  const { resolveCliPathFromVSCodeExecutablePath } = require('@vscode/test-electron');
  const { desktopEditor, desktopProfile } = require('./lib/desktop');
  const editor = await desktopEditor();
  const shell = process.platform === 'win32';
  const install = [
    resolveCliPathFromVSCodeExecutablePath(editor),
    ...desktopProfile(PROFILE),
    '--install-extension',
    vsix,
    '--force',
  ];
  const [cli, ...args] = install.map((word) => (shell ? `"${word}"` : word));
  run(cli, args, { shell });
  run(editor, [...desktopProfile(PROFILE), folder]);
}

async function openWindow(url, password) {
  const options = { executablePath: chromium(), headless: false, viewport: null, args: CHROMIUM_ARGS };
  const browser = await require('playwright-core').chromium.launchPersistentContext(
    path.join(PROFILE, 'browser'),
    options,
  );
  const [page] = browser.pages();
  await page.goto(url);
  await page.getByPlaceholder('PASSWORD').fill(password);
  await page.keyboard.press('Enter');
  await browser.waitForEvent('close', { timeout: 0 });
}

script(async () => {
  const folder = process.argv[2] ? path.resolve(process.env.INIT_CWD ?? '.', process.argv[2]) : PROJECT;
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${folder} is not a folder`);
  build();
  const vsix = await packageVsix();
  const program = codeServer();
  if (!program) return startDesktop(vsix, folder);

  installExtension(program, PROFILE, vsix, process.env);
  // Loopback is open to every user of this machine, and the editor has a terminal.
  const password = crypto.randomBytes(12).toString('hex');
  const env = { ...process.env, PASSWORD: password, HASHED_PASSWORD: undefined };
  const server = await startCodeServer({ program, profile: PROFILE, env, args: ['--auth', 'password'] });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(0));
  const url = `${server.origin}/?folder=${encodeURIComponent(folder)}`;
  console.log(`\nEditor:   ${url}\nPassword: ${password}\nPress Ctrl-C to stop it.`);

  const hasDisplay = process.platform === 'darwin' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const stayUp = (why) => {
    console.log(`${why}, so open that address in a browser.`);
    return server.exited;
  };
  await (hasDisplay
    ? openWindow(url, password).catch((error) => stayUp(`Chromium failed (${error.message.split('\n')[0]})`))
    : stayUp('There is no display'));
  await server.stop();
});
