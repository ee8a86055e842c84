import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { maskCredentials } from '../../src/oversight/credentials.js';
import { checkOutbound } from '../../src/oversight/outbound.js';
import { Home } from '../../src/storage/home.js';

const home = new Home(fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-')));
afterAll(() => fs.rmSync(home.root, { recursive: true }));
const filler = (length) => 'aB3'.repeat(length).slice(0, length);

test.each([
  `ghp_${filler(36)}`,
  `sk-ant-api03-${filler(40)}`,
  `AKIA${'Z7'.repeat(8)}`,
  `xoxb-1234-${filler(24)}`,
  `https://api.telegram.org/bot123456789:${filler(35)}/getMe`,
  `https://hooks.slack.com/services/T0/B0/${filler(24)}`,
  `postgres://app:${filler(12)}@db/app`,
  `Authorization: Bearer ${filler(30)}`,
  `DB_PASSWORD="${filler(9)}"`,
  `{"api_key": "${filler(20)}"}`,
  `eyJ${filler(20)}.${filler(20)}.${filler(20)}`,
  ['-----BEGIN', `RSA PRIVATE KEY-----\n${filler(64)}`].join(' '),
  ...'gsk_ xai- r8_ pplx- GOCSPX- shpat_ lin_api_ ntn_ dckr_pat_ hvs. dapi sbp_ ATATT3 tskey-auth- glsa_ sntrys_ AGE-SECRET-KEY-1'
    .split(' ')
    .map((prefix) => prefix + filler(48)),
  `M${filler(25)}.${filler(6)}.${filler(38)}`,
])('%j holds a credential', (text) => {
  expect(maskCredentials(`See ${text}`)).toMatch(/^See (?![^]*(?:aB3|Z7))[^]*\[masked\]/);
});

const WORDY = ['Tr0ub', '4dor3'].join('');

test.each([
  ['**Password:** %', WORDY],
  ['**API key**: %', filler(32)],
  ['DB_PASS=%', filler(14)],
  ['postgres://app:%@db.example/x', ['p', 'ssw0rd99'].join('@')],
  ['OPENAI_KEY=%', filler(32)],
  ['SECRET_KEY_BASE=%', '9f'.repeat(32)],
  ['AccountName=shed;AccountKey=%;EndpointSuffix=example', `${filler(86)}==`],
  ['https://files.example/a?sv=1&sig=%&se=2', `${filler(43)}%3D`],
  ['PGPASSWORD=% psql', 'super' + 'secret'],
  ['password: %', 'CorrectHorse' + 'Battery!'],
  ['password: %', '8462' + '9175'],
  ['password:  %', WORDY],
  ['The password is %.', WORDY],
  ['AWS_SECRET_ACCESS_KEY=%', `/${filler(39)}`],
  ['aws_secret_access_key     = %', filler(40)],
  ['JWT_SECRET=%', ['long', 'garden', 'hose', '42'].join('-')],
  ['mysql --password % shed', WORDY],
  ['deploy --token %', filler(12)],
  ['curl -s -u admin:% https://example.com', WORDY],
  ['API key: https://example.com/?token=%', filler(20)],
])('in %j, the value is masked and nothing else', (text, secret) => {
  expect(maskCredentials(text.replace('%', secret))).toBe(text.replace('%', '[masked]'));
});

test.each([
  'Rotate the password by Friday',
  'password: ${DB_PASSWORD1}',
  'const token = process.env.OAUTH2_TOKEN_VALUE',
  'Unexpected token: u1',
  `Landed ${'a1'.repeat(20)} for task-management-and-scheduling-service`,
  'https://example.com:8080/a@b',
  'FAILED tests/auth.py::test_reset_password::case1',
  'Created secret: prod-db-credentials-v2',
  'Docs for the API key: https://example.com/v1/keys',
  'The password is base64-encoded in the config',
  'Rotated the token: 2027-01-02T10:00:00Z',
  'Unexpected token: src/app/main.ts:12:4',
  'Use postgres://user:password@host/db',
  'Merged branch sk-1234-fix-login-redirect-loop',
  'Uses Bearer OAuth2-style tokens',
  '**Password:** required',
  'password: hashedPassword',
  'Reset password: Succeeded!',
  'PGPASSWORD=your_password psql',
  'Use the --password option or the --token argument',
  'curl -u user:password https://example.com',
  'docker run -u 1000:1000 app',
  'PRIVATE_KEY=/home/ann/.ssh/id_ed25519',
  'STORAGE_KEY=garden-settings-v2',
  'TESTS_PASS=true',
  'Loaded hf_wav2vec2_base_model_960h',
  `CACHE_KEY=${'a1'.repeat(20)}`,
])('%j holds none', (text) => {
  expect(maskCredentials(text)).toBe(text);
});

test('a held message says where the credential is, and not what', () => {
  expect(() => checkOutbound(home, `Hello.\nLog in with password: ${WORDY} and go`, [])).toThrow(
    'on line 2: “Log in with password: [masked]”.',
  );
});

test('a link to a file is a path on this machine', () => {
  expect(() => checkOutbound(home, 'Log at file:///home/ann/x.log', [])).toThrow('internal-path');
  expect(() => checkOutbound(home, 'See https://example.com/home/ann', [])).not.toThrow();
});

test.each(['token=', 'password: ', '_KEY=a1', 'curl -u ', '://a:', 'sk-', 'SG.', 'M1', ' ', '*'])(
  'a long run of %j is soon searched',
  (piece) => {
    const start = performance.now();
    maskCredentials(piece.repeat(100_000 / piece.length));
    expect(performance.now() - start).toBeLessThan(5000);
  },
);
