// The HTTP API: a route for each operation.
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { Kept } from '../client/kept.js';
import { OPERATIONS } from '../client/operations.js';
import { BadInput, Conflict, messageOf, NotFound, parseInput } from '../errors.js';
import { NotSent } from '../oversight/outbound.js';
import { describeApi } from './openapi.js';

const MAX_BODY_KB = 256;

/** `token` is asked at each request, so that a new one applies at once. */
export function createApp(kept: Kept, token: () => string): Hono {
  const app = new Hono({ strict: false });
  app.get('/health', (context) => context.json({ ok: true }));

  app.use(async (context, next) => {
    const given = /^bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    if (given && (await timingSafeEqual(token(), given))) return next();
    const error = 'Send the token in $KEPT_HOME/token as "Authorization: Bearer …".';
    return context.json({ error }, 401, { 'WWW-Authenticate': 'Bearer' });
  });
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_KB * 1024,
      onError: (context) =>
        context.json({ error: `The body is larger than the limit of ${MAX_BODY_KB} kB.` }, 413, {
          Connection: 'close',
        }),
    }),
  );

  app.get('/openapi.json', (context) => context.json(describeApi(OPERATIONS)));
  for (const operation of OPERATIONS) {
    const [method = '', path = ''] = operation.route.split(' ');
    app.on(method, path, async (context) => {
      const given = method === 'GET' ? context.req.query() : await bodyOf(context);
      const input = parseInput(operation.input, { ...given, ...context.req.param() });
      return context.json(
        (await operation.call(kept, input)) as object,
        operation.creates ? 201 : 200,
      );
    });
  }

  app.notFound((context) =>
    context.json({ error: 'There is no such route. See /openapi.json.' }, 404),
  );
  app.onError((error, context) => {
    const status =
      error instanceof NotFound
        ? 404
        : error instanceof Conflict
          ? 409
          : error instanceof BadInput
            ? 400
            : 500;
    return context.json(
      {
        error: messageOf(error),
        field: error instanceof BadInput ? error.field : undefined,
        rules: error instanceof NotSent ? error.rules : undefined,
      },
      status,
    );
  });
  return app;
}

async function bodyOf(context: Context): Promise<object> {
  const text = (await context.req.text()).trim();
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch (error) {
    throw new BadInput(`The body is not JSON: ${messageOf(error)}`);
  }
  if (typeof body === 'object' && body !== null && !Array.isArray(body)) return body;
  throw new BadInput('The body has to be a JSON object.');
}
