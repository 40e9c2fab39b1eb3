import { timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { type WebApp, localOrigin } from '../../activities/session/web-app.ts';
import { sha256 } from '../../activities/system/hash.ts';

const COOKIE_DAYS = 365;

const SIGN_IN = 'Open the link that `belay ui` prints: it has the token.';
/** It can load no style sheet, since that too needs the token. */
const SIGN_IN_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to Belay</title>
<main>
<h1>This browser is not signed in</h1>
<p>Run <code>belay ui</code> on the machine that has your sessions, and open the link that it prints.</p>
</main>`;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/**
 * Admits only this server's own hosts and origins, and only with the token. A browser sends its cookies to
 * every port of a host, a project's dev server included, so the cookie is a hash of the token that opens only
 * the page's files. The API wants the token itself, which the page keeps in its own origin's storage.
 */
export function guard({ port, token, publicUrl }: WebApp): MiddlewareHandler {
  const urls = [localOrigin(port), `http://localhost:${port}`, publicUrl ?? []]
    .flat()
    .map((url) => new URL(url));
  const cookie = { name: `belay-${port}`, value: sha256(`page ${token}`) };

  function hasToken(c: Context): boolean {
    if (equal(c.req.header('authorization'), `Bearer ${token}`)) return true;
    if (c.req.path.startsWith('/api/')) return false;
    if (!equal(c.req.query('token'), token) && !equal(getCookie(c, cookie.name), cookie.value)) return false;
    // Lax, so that a link in a notification opens the page.
    setCookie(c, cookie.name, cookie.value, {
      httpOnly: true,
      sameSite: 'Lax',
      maxAge: COOKIE_DAYS * 86_400,
    });
    return true;
  }

  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const host = c.req.header('host')?.toLowerCase();
    const origin = c.req.header('origin');
    if (!urls.some((url) => url.host === host) || (origin && !urls.some((url) => url.origin === origin))) {
      return c.text('This is not an address of belay ui. For a tunnel, start it with --public-url.', 403);
    }
    if (hasToken(c)) return next();
    return c.req.path === '/' ? c.html(SIGN_IN_PAGE, 401) : c.text(SIGN_IN, 401);
  };
}

function equal(given: string | undefined, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given ?? '')), Buffer.from(sha256(wanted)));
}
