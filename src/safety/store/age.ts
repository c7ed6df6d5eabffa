// The cipher library is slow to load, so only this file imports it, and only a run with a key loads this file.
export { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
