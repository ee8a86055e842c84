import * as z from 'zod';
import type { Operation } from '../client/operations.js';
import { buildName } from '../storage/package.js';

function schemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  // As input, an object may have more than it lists, which is what later releases need.
  return { ...z.toJSONSchema(schema, { io: 'input' }), $schema: undefined };
}

function json(description: string, schema: z.ZodType): object {
  return { description, content: { 'application/json': { schema: schemaOf(schema) } } };
}

const problem = z.object({ error: z.string(), field: z.string().optional() });

function describeOperation({
  name,
  route,
  description,
  input,
  output,
  creates,
}: Operation): object {
  const inPath = [...route.matchAll(/:(\w+)/g)].map(([, key]) => key);
  const fields = Object.entries(input.shape as Record<string, z.ZodType>);
  const isParameter = ([key]: [string, unknown]): boolean =>
    route.startsWith('GET') || inPath.includes(key);
  const inBody = fields.filter((field) => !isParameter(field));
  return {
    operationId: name,
    description,
    parameters: fields.filter(isParameter).map(([key, schema]) => ({
      name: key,
      in: inPath.includes(key) ? 'path' : 'query',
      required: !schema.safeParse(undefined).success,
      schema: schemaOf(schema),
    })),
    ...(inBody.length > 0 && {
      requestBody: {
        required: true,
        ...json('The input', z.strictObject(Object.fromEntries(inBody))),
      },
    }),
    responses: {
      [creates ? 201 : 200]: json('It is done', output),
      default: json(
        '400: bad input. 401: no token. 404: no such thing. 409: not in its state. 413: too large.',
        problem,
      ),
    },
  };
}

export function describeApi(operations: Operation[]): object {
  const paths: Record<string, Record<string, object>> = {
    '/health': {
      get: {
        operationId: 'health',
        security: [],
        responses: { 200: json('The worker is up', z.object({ ok: z.boolean() })) },
      },
    },
  };
  for (const operation of operations) {
    const [method = '', path = ''] = operation.route.split(' ');
    (paths[path.replace(/:(\w+)/g, '{$1}')] ??= {})[method.toLowerCase()] =
      describeOperation(operation);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'kept', version: buildName() },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths,
  };
}
