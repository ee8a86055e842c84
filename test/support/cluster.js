import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import path from 'node:path';
import getPort from 'get-port';
import { isListening } from '../../dist/embedded/server.js';
import { eventually } from './wait.js';

/** A Temporal server that knows nothing of kept. It ends with the machine. */
export async function startServer(machine) {
  const port = await getPort({ host: '127.0.0.1' });
  const settings = {
    'history.timerProcessorMaxTimeShift': '"10ms"',
    'system.namespaceCacheRefreshInterval': '"200ms"',
  };
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', port];
  for (const entry of Object.entries(settings))
    args.push('--dynamic-config-value', entry.join('='));
  spawn(machine.env.KEPT_TEMPORAL_CLI, args, { env: machine.env, stdio: 'ignore' });
  await eventually(() => isListening(port));
  return `127.0.0.1:${port}`;
}

/** Runs `kept worker` until it is ready. `exit` is the promise of its end. */
export async function startWorker(machine, args = [], env = {}) {
  const exit = machine.kept(['worker', ...args], { env });
  const ready = path.join(machine.home, 'service/worker.json');
  const isReady = () => {
    const { worker, api } = fs.existsSync(ready) ? JSON.parse(fs.readFileSync(ready, 'utf8')) : {};
    return api && worker.pid === exit.child.pid;
  };
  await eventually(() => exit.child.exitCode !== null || isReady());
  if (!isReady()) throw new Error((await exit).stderr);
  return { child: exit.child, exit };
}

/**
 * A front for the server, such as Temporal Cloud has: TLS with client certificates, an API key, and no
 * operator calls. It writes `ca.pem`, `client.pem` and `client.key` into the folder.
 */
export async function startGateway(folder, address, apiKey) {
  const openssl = (name, ...more) => {
    const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', `/CN=${name}`];
    const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`];
    execFileSync('openssl', [...args, ...files, ...more], { cwd: folder, stdio: 'pipe' });
  };
  openssl('ca');
  for (const name of ['server', 'client']) {
    const extensions = ['subjectAltName=DNS:temporal.test', 'basicConstraints=CA:FALSE'];
    const flags = extensions.flatMap((extension) => ['-addext', extension]);
    openssl(name, '-CA', 'ca.pem', '-CAkey', 'ca.key', ...flags);
  }

  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) =>
    fs.readFileSync(path.join(folder, name)),
  );
  const upstream = http2.connect(`http://${address}`).on('error', () => {});
  const server = http2.createSecureServer({ ca, cert, key, requestCert: true });
  const sessions = [];
  server.on('session', (session) => sessions.push(session));
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const isOperator = /OperatorService|RegisterNamespace/.test(headers[':path']);
    if (isOperator || headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { 'grpc-status': 7, 'grpc-message': 'Request unauthorized.' };
      stream.respond({ 'content-type': 'application/grpc', ...refusal }, { endStream: true });
      return;
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => {});
    let trailers = {};
    stream.pipe(call);
    stream.on('close', () => call.close(http2.constants.NGHTTP2_CANCEL));
    stream.on('wantTrailers', () => stream.sendTrailers(trailers));
    call.on('trailers', (last) => (trailers = last));
    call.on('response', (first) => {
      if (stream.destroyed) return;
      const isWhole = 'grpc-status' in first;
      stream.respond(first, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) call.pipe(stream);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    close() {
      upstream.destroy();
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
