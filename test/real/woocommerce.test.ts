import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { eventually } from '../support/cli.ts';
import { createRole } from '../support/connector.ts';
import { calling, readAll } from '../support/listing.ts';
import { freePort } from '../support/port.ts';
import { wooCommerceCases } from './woocommerce-cases.ts';
import { startWooCommerce, wooCommerceAvailable } from './woocommerce-server.ts';

const MINUTE = 60_000;

const STORED = `
SELECT post_title AS name, MAX(IF(meta_key = '_sku', meta_value, NULL)) AS sku,
  MAX(IF(meta_key = '_regular_price', meta_value, NULL)) AS price, MAX(IF(meta_key = '_stock', meta_value, NULL)) AS stock
FROM wp_posts JOIN wp_postmeta ON post_id = ID WHERE post_type LIKE 'product%' GROUP BY ID HAVING sku IS NOT NULL ORDER BY ID`;

/** Orders that were placed, and last changed, at the given seconds. */
const ADD_OLD_ORDERS = `
return array_map(function ($time) use ($wpdb) {
  $order = new WC_Order();
  $order->set_date_created($time);
  $id = $order->save();
  $gmt = gmdate('Y-m-d H:i:s', $time);
  $wpdb->update($wpdb->posts, ['post_modified_gmt' => $gmt, 'post_modified' => get_date_from_gmt($gmt)], ['ID' => $id]);
  return $id;
}, $given);`;

const USE_ORDER_TABLES = `
$container = wc_get_container();
$container->get(Automattic\\WooCommerce\\Internal\\DataStores\\Orders\\DataSynchronizer::class)->create_database_tables();
$ids = $wpdb->get_col("SELECT ID FROM wp_posts WHERE post_type = 'shop_order'");
$container->get(Automattic\\WooCommerce\\Database\\Migrations\\CustomOrderTable\\PostsToOrdersMigrationController::class)
  ->migrate_orders($ids);
update_option('woocommerce_custom_orders_table_enabled', 'yes');`;

const ADD_WEBHOOK = `
$hook = new WC_Webhook();
$hook->set_props(['topic' => 'order.updated', 'api_version' => 'wp_api_v3', 'status' => 'active'] + $given);
return $hook->save();`;

const SELL = `
return array_map(function () {
  $order = wc_create_order();
  $order->set_billing_last_name('Núñez & "Hijos"');
  $order->set_total('10.50');
  $order->update_status('completed');
  return $order->get_id();
}, range(1, $given));`;

describe.runIf(wooCommerceAvailable)('real WooCommerce', () => {
  let shop;
  beforeAll(async () => void (shop = await startWooCommerce()));
  afterAll(() => shop?.stop());

  describe('products', () => {
    const numberOf = (text) => (text ? Number(text) : undefined);
    const withProduct = (sku, code, more?) =>
      shop.php(`$product = wc_get_product(wc_get_product_id_by_sku($given[0])); ${code}`, [sku, more]);

    wooCommerceCases(async () => {
      const options = await shop.addKey();
      return {
        options,
        stored: async () =>
          (await shop.sql(STORED)).map((row) => ({ ...row, price: numberOf(row.price), stock: numberOf(row.stock) })),
        revokeKey: () => shop.sql(`DELETE FROM wp_woocommerce_api_keys WHERE consumer_secret = '${options.secret}'`),
        changePrice: (sku, price) =>
          withProduct(sku, '$product->set_regular_price($given[1]); $product->save();', price),
        addByHand: (sku) =>
          shop.php('$product = new WC_Product_Simple(); $product->set_sku($given); $product->save();', sku),
        trash: (sku) => withProduct(sku, 'wp_trash_post($product->get_id());'),
        emptyTrash: () =>
          shop.php(
            `foreach (get_posts(['post_type' => 'product', 'post_status' => 'trash']) as $post) wp_delete_post($post->ID);`,
          ),
        leaveInLookupTable: (sku) =>
          shop.sql(`INSERT INTO wp_wc_product_meta_lookup (product_id, sku) VALUES (999999, '${sku}')`),
        manageStock: (isOn) => shop.php(`update_option('woocommerce_manage_stock', $given);`, isOn ? 'yes' : 'no'),
        plainPermalinks: (isPlain) =>
          shop.php(
            `$GLOBALS['wp_rewrite']->set_permalink_structure($given); delete_option('rewrite_rules');`,
            isPlain ? '' : '/%postname%/',
          ),
      };
    });
  });

  describe('windows of orders', () => {
    // Around the instants whose UTC reading is one that the shop's own clocks skip or repeat.
    const SCENES = [
      { zone: 'Europe/Madrid', reading: '2026-03-29T02:00Z' },
      { zone: 'Europe/Madrid', reading: '2026-10-25T02:00Z' },
      { zone: 'America/Santiago', reading: '2026-09-06T00:00Z' },
    ];
    const WINDOWS = [[15, 135], [-90, 15], [15, 45], [-70, -10], [15]];
    const orders = [];

    beforeAll(async () => {
      for (const { zone, reading } of SCENES) {
        await shop.php(`update_option('timezone_string', $given);`, zone);
        const times = Array.from({ length: 33 }, (_, at) => Date.parse(reading) + (at * 10 - 155) * MINUTE);
        const ids = await shop.php(
          ADD_OLD_ORDERS,
          times.map((time) => time / 1000),
        );
        orders.push(...ids.map((id, at) => ({ id, time: times[at], zone })));
      }
    });

    describe.for(['posts', 'tables of their own'])('kept in %s', (storage) => {
      beforeAll(() => (storage === 'posts' ? undefined : shop.php(USE_ORDER_TABLES)));

      test.for(SCENES)('are exact in $zone around $reading', async ({ zone, reading }) => {
        await shop.php(`update_option('timezone_string', $given);`, zone);
        const reader = await createRole('woocommerce', 'reader', shop.options);
        for (const minutes of WINDOWS) {
          const [from, to] = minutes.map((each) => Date.parse(reading) + each * MINUTE);
          const listed = (await readAll(reader, { from, to })).map(({ id }) => id).sort((a, b) => a - b);
          const within = orders.filter(({ time }) => time >= from && time <= (to ?? Infinity));
          expect(listed, String(minutes)).toEqual(within.map(({ id }) => id));
        }
      });
    });
  });

  describe('webhooks', () => {
    const secret = 'a&b<c> "secret"';

    async function open(owner = 1) {
      const listen = `127.0.0.1:${await freePort()}`;
      const invoices = [];
      const app = await createRefloat({
        store: ':memory:',
        log: 'silent',
        listen,
        admin: false,
        sources: { shop: { webhook: { provider: 'woocommerce', secret }, list: { woocommerce: shop.options } } },
        flows: {
          invoices: {
            from: 'shop',
            key: 'body.id',
            filter: "body.status = 'completed'",
            idempotency: 'key',
            handler: (order) => void invoices.push(order),
          },
        },
      });
      onTestFinished(() => app.stop());
      onTestFinished(() => shop.sql('DELETE FROM wp_wc_webhooks'));
      const addWebhook = (user_id) =>
        shop.php(ADD_WEBHOOK, { user_id, secret, delivery_url: `http://${listen}/hooks/shop` });
      const hook = await addWebhook(owner);
      async function sell(count) {
        const ids = await shop.php(SELL, count);
        await shop.deliverWebhooks();
        return ids;
      }
      const invoiced = (ids) =>
        eventually(() => expect(invoices.map(({ id }) => id).sort((a, b) => a - b)).toEqual(ids));
      const finding = async (code) => (await app.doctor.examine()).find((each) => each.code === code);
      return { app, hook, invoices, addWebhook, sell, invoiced, finding };
    }

    test('are verified, and carry the order as the list gives it', async () => {
      const { app, hook, invoices, sell, invoiced } = await open();
      await app.serve();
      expect(await shop.php('return wc_get_webhook($given)->deliver_ping();', hook)).toBe(true);
      const from = Date.now();
      await invoiced(await sell(2));
      const listed = await readAll(await createRole('woocommerce', 'reader', shop.options), { from });
      expect(listed.slice(-2)).toEqual(invoices.toSorted((a, b) => a.id - b.id));
      expect((await app.status()).sources.shop.forged).toBe(0);
    });

    test("say so once their owner is deleted, and the doctor's advice mends that", async () => {
      const owner = await shop.php(
        `return wp_insert_user(['user_login' => 'clerk', 'user_pass' => 'secret123', 'role' => 'shop_manager']);`,
      );
      const { app, hook, addWebhook, sell, invoiced, finding } = await open(owner);
      await app.serve();
      const before = await sell(1);
      await shop.php(`require_once ABSPATH . 'wp-admin/includes/user.php'; wp_delete_user($given);`, owner);
      await sell(2);
      await invoiced(before);
      expect(await finding('sender-errors')).toMatchObject({
        evidence: expect.stringContaining('woocommerce_rest_cannot_view'),
        advice: expect.stringContaining(`The user who made webhook ${hook} is deleted`),
      });

      await addWebhook(1);
      await shop.php('wc_get_webhook($given)->delete(true);', hook);
      await invoiced([...before, ...(await sell(1))]);
      expect(await finding('sender-errors')).toBeUndefined();
    });

    test('are disabled on the 7th failure, and deliver once they are turned on again', async () => {
      const { app, hook, sell, invoiced, finding } = await open();
      const statusOf = async () =>
        (await shop.sql(`SELECT status FROM wp_wc_webhooks WHERE webhook_id = ${hook}`))[0].status;
      await sell(6);
      expect(await statusOf()).toBe('active');
      await sell(1);
      expect(await statusOf()).toBe('disabled');
      await app.serve();
      await eventually(async () => expect(await finding('hook-disabled')).toMatchObject({ severity: 'critical' }));

      const hookOf = async (options) => (await createRole('woocommerce', 'reader', options, { name: 'shop' })).hook;
      const readOnly = await hookOf(await shop.addKey({ permissions: 'read' }));
      await expect(calling(readOnly.enable)).rejects.toThrow('write permissions');
      await calling((await hookOf(shop.options)).enable);
      expect(await statusOf()).toBe('active');
      await invoiced(await sell(1));
    });
  });
});
