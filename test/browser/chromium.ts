/** The Chromium that is installed, or the one that VENIRE_CHROMIUM names. Playwright downloads none. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

// Without these it calls home as it starts.
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const executablePath =
    process.env.VENIRE_CHROMIUM ??
    NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error('No Chromium is on PATH. Run .ci/browser, or set VENIRE_CHROMIUM.');
  return chromium.launch({ executablePath, args: QUIET });
}

/** A page in a context of its own, with every address that it asks for and every error that it meets. */
export async function openPage(browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  // It ends a hang, and measures nothing.
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  const [requests, errors] = [[], []];
  context.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  return { page, requests, errors };
}
