// GitHub's own OpenAPI description: which routes there are, what they take, and what they answer.
import Ajv from 'ajv';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromNpm } from '../installs.ts';

/** The docs promise these on every route, though the description lists them on few. */
const ON_EVERY_ROUTE = [401, 403, 404, 429, 500, 502, 503, 504];
const ON_EVERY_GET = [301, 304];
/** What GitHub is known to answer, and the description leaves out. */
const UNLISTED = { 'actions/download-job-logs-for-workflow-run': [410] };

const FORMATS = { 'date-time': /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/, uri: (text) => URL.canParse(text) };
const SAMPLES = { 'date-time': '2020-01-01T00:00:00Z', uri: 'https://github.invalid/' };

let loading;

export const loadDescription = () => (loading ??= load());

async function load() {
  const folder = await fromNpm('@octokit/openapi', '24.0.0');
  const api = JSON.parse(readFileSync(join(folder, 'generated/api.github.com.json'), 'utf8'));
  const resolve = (node) =>
    node?.$ref
      ? node.$ref
          .split('/')
          .slice(1)
          .reduce((at, key) => at[key], api)
      : node;
  const validate = createValidator(resolve);
  const schemaOf = (holder) => resolve(holder)?.content?.['application/json']?.schema;
  const routes = Object.entries(api.paths)
    .filter(([path]) => path.startsWith('/repos/'))
    .flatMap(([path, methods]) => {
      const pattern = new RegExp(
        `^${path.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replaceAll('-', '_')}>[^/]+)`)}$`,
      );
      return Object.entries(methods).map(([method, operation]) => ({
        method: method.toUpperCase(),
        pattern,
        operation,
      }));
    });

  /** Finds the operation, and gives its parameters with their types and defaults. */
  function readRequest(method, path, query, body) {
    const route = routes.find((route) => route.method === method && route.pattern.test(path));
    if (!route) return { problems: ['no such route'] };
    const { operation } = route;
    const inPath = Object.entries(route.pattern.exec(path).groups).map(([name, text]) => [
      name,
      decodeURIComponent(text),
    ]);
    const given = { path: new Map(inPath), query: new Map(query) };
    const params = {};
    const problems = [];
    for (const { name, in: place, required, schema } of operation.parameters.map(resolve)) {
      const text = given[place].get(name);
      given[place].delete(name);
      params[name] =
        schema.type === 'integer' && /^\d+$/.test(text) ? Number(text) : (text ?? schema.default);
      if (text !== undefined || required) problems.push(...validate(schema, params[name], name));
    }
    problems.push(...[...given.query.keys()].map((name) => `unknown parameter ${name}`));

    const schema = resolve(schemaOf(operation.requestBody));
    if (body !== undefined || operation.requestBody?.required) {
      problems.push(...(schema ? validate(schema, body, 'body') : ['takes no body']));
      // The description allows other fields, and GitHub ignores them, which would hide a misspelling.
      const unknown = Object.keys(body ?? {}).filter(
        (name) => schema?.properties && !schema.properties[name],
      );
      problems.push(...unknown.map((name) => `unknown field ${name}`));
    }
    return { operation, params, problems };
  }

  const replySchema = ({ responses }, status) =>
    schemaOf(responses[status]) ??
    (status >= 400 || status === 301 ? api.components.schemas['basic-error'] : undefined);

  function checkReply(method, operation, status, body) {
    const allowed = [
      ...ON_EVERY_ROUTE,
      ...(method === 'GET' ? ON_EVERY_GET : []),
      ...(UNLISTED[operation.operationId] ?? []),
    ];
    if (!operation.responses[status] && !allowed.includes(status)) return [`undocumented status ${status}`];
    const schema = replySchema(operation, status);
    if (schema) return validate(schema, body, 'reply');
    return body === undefined ? [] : [`a ${status} has no body`];
  }

  /** `value`, with a sample for each required field that it lacks. */
  function fill(node, value) {
    const schema = resolve(node);
    if (!schema || value === null) return value;
    if (value === undefined && schema.nullable) return null;
    const variant = (schema.allOf ?? schema.anyOf ?? schema.oneOf)?.[0];
    if (variant) return fill(variant, value);
    if (schema.type === 'array') return (value ?? []).map((item) => fill(schema.items, item));
    if (schema.type === 'object') {
      const names = new Set([
        ...(schema.required ?? []),
        ...Object.keys(value ?? {}).filter((name) => value[name] !== undefined),
      ]);
      return Object.fromEntries(
        [...names].map((name) => [name, fill(schema.properties?.[name], value?.[name])]),
      );
    }
    const plain = { string: '', integer: 0, number: 0, boolean: false }[schema.type];
    return value ?? schema.enum?.[0] ?? SAMPLES[schema.format] ?? plain;
  }

  return {
    readRequest,
    checkReply,
    fillReply: (operation, status, body) => fill(replySchema(operation, status), body),
  };
}

/** Each schema is compiled once, when it is first needed. */
function createValidator(resolve) {
  const ajv = new Ajv({
    strict: false,
    logger: false,
    validateSchema: false,
    inlineRefs: false,
    formats: FORMATS,
  });
  const compiled = new Map();
  const added = new Set();

  /** OpenAPI 3.0 has `nullable` where JSON Schema has a type. */
  function convert({ $ref, nullable, ...schema }) {
    if ($ref) {
      const name = $ref.split('/').at(-1);
      if (!added.has(name)) {
        added.add(name);
        ajv.addSchema(convert(resolve({ $ref })), name);
      }
      return { $ref: name };
    }
    for (const key of ['items', 'additionalProperties'])
      if (typeof schema[key] === 'object') schema[key] = convert(schema[key]);
    for (const key of ['allOf', 'anyOf', 'oneOf']) schema[key] &&= schema[key].map(convert);
    schema.properties &&= Object.fromEntries(
      Object.entries(schema.properties).map(([name, part]) => [name, convert(part)]),
    );
    delete schema.example;
    return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
  }

  return (schema, value, dataVar) => {
    if (!compiled.has(schema)) compiled.set(schema, ajv.compile(convert(schema)));
    const check = compiled.get(schema);
    return check(value) ? [] : [ajv.errorsText(check.errors, { dataVar })];
  };
}
