import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { mariadbAvailable, startMariadb } from '../support/mariadb.ts';
import { freePort } from '../support/port.ts';
import { findProgram } from '../support/programs.ts';

/** An unpacked WordPress, with WooCommerce in wp-content/plugins/woocommerce. It is copied, and never changed. */
const FILES = process.env.WORDPRESS_DIR;
if (!FILES) console.warn('WORDPRESS_DIR is not set: the tests of a real WooCommerce are skipped.');
const PHP = FILES && findProgram('php');

export const wooCommerceAvailable = Boolean(PHP) && mariadbAvailable;

const configOf = (url: string, database: URL) => `<?php
define('DB_NAME', '${database.pathname.slice(1)}');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', '${database.host}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '${url}');
define('WP_SITEURL', '${url}');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('WP_ACCESSIBLE_HOSTS', '127.0.0.1');
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
$table_prefix = 'wp_';
require_once __DIR__ . '/wp-settings.php';
`;

/** Webhooks may reach the tests' ports, no mail is sent, and nothing runs in the background. */
const PLUGIN = `<?php
add_filter('http_allowed_safe_ports', fn ($ports, $host, $url) => [parse_url($url, PHP_URL_PORT)], 10, 3);
add_filter('pre_wp_mail', '__return_true');
add_filter('action_scheduler_allow_async_request_runner', '__return_false');
`;

const INSTALL = `
require_once ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Shop', 'admin', 'admin@example.com', false, '', 'secret123');
update_option('permalink_structure', '/%postname%/');
update_option('timezone_string', 'Europe/Madrid');`;

const ACTIVATE = `
require_once ABSPATH . 'wp-admin/includes/plugin.php';
activate_plugin('woocommerce/woocommerce.php');`;

const ADD_KEY = `
$wpdb->insert('wp_woocommerce_api_keys', ['user_id' => 1, 'permissions' => $given['permissions'],
  'consumer_key' => wc_api_hash($given['key']), 'consumer_secret' => $given['secret'], 'truncated_key' => 'test']);`;

const DELIVER = `
$pending = ['hook' => 'woocommerce_deliver_webhook_async', 'status' => 'pending', 'per_page' => -1];
foreach (as_get_scheduled_actions($pending, 'ids') as $id) ActionScheduler::runner()->process_action($id);`;

/** An empty shop in Madrid, on loopback, with its own MariaDB. */
export async function startWooCommerce() {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-woo-'));
  const site = join(dir, 'site');
  const mariadb = await startMariadb();
  const database = await mariadb.createDatabase();
  const host = `127.0.0.1:${await freePort()}`;
  const url = `http://${host}`;
  cpSync(FILES, site, { recursive: true });
  mkdirSync(join(site, 'wp-content/mu-plugins'), { recursive: true });
  writeFileSync(join(site, 'wp-content/mu-plugins/tests.php'), PLUGIN);
  writeFileSync(join(site, 'wp-config.php'), configOf(url, new URL(database)));
  const flags = ['-d', 'opcache.enable_cli=1', '-d', `opcache.file_cache=${dir}`, '-d', 'memory_limit=512M'];

  /** Runs PHP inside WordPress, in a process of its own. It sees `$given`, and what it returns comes back. */
  async function php(code: string, given: unknown = null, before = '') {
    const script = `$_SERVER['HTTP_HOST'] = '${host}'; ${before} require '${site}/wp-load.php';
      $run = function ($given) use ($wpdb) { ${code} };
      echo "\\n", json_encode($run(json_decode($argv[1], true)));`;
    const { stdout } = await promisify(execFile)(PHP, [...flags, '-r', script, '--', JSON.stringify(given)]);
    return JSON.parse(stdout.split('\n').at(-1));
  }

  let keys = 0;
  /** The options that reach the shop with a new key. */
  async function addKey({ permissions = 'read_write' } = {}) {
    const key = { key: `ck_test_key_${++keys}`, secret: `cs_test_secret_${keys}` };
    await php(ADD_KEY, { ...key, permissions });
    return { url, ...key };
  }

  await php(INSTALL, null, "define('WP_INSTALLING', true);");
  await php(ACTIVATE);
  await php('flush_rewrite_rules();');
  const options = await addKey();

  const server = spawn(PHP, [...flags, '-S', host, '-t', site], { stdio: 'ignore' });
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGKILL');
  process.on('exit', kill);
  while (!(await fetch(`${url}/wp-json/`, { method: 'HEAD' }).catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error(`PHP ended with code ${server.exitCode} as it started.`);
    await sleep(100);
  }

  return {
    url,
    options,
    php,
    addKey,
    sql: (statement: string) => mariadb.query(statement, database),
    /** The shop queues each webhook, for a later process to send. */
    deliverWebhooks: () => php(DELIVER),
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
      await mariadb.stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
