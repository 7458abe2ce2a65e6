# Each paid WooCommerce order becomes one row in a Google sheet.
owner: Shop owner
sources:
  shop:
    webhook: { provider: woocommerce, secret: '${SHOP_SECRET}' }
    list:
      woocommerce: { url: '${SHOP_URL}', key: '${SHOP_KEY}', secret: '${SHOP_API_SECRET}' }
apis:
  sheets:
    url: https://sheets.googleapis.com/v4/spreadsheets/${SHEET_ID}
    rateLimit: 55/1m
    auth:
      serviceAccount: { keyFile: ./google-key.json, scope: 'https://www.googleapis.com/auth/spreadsheets' }
destinations:
  sheet:
    # RAW keeps a name such as =1+1 from becoming a formula.
    http: { api: sheets, url: '/values/Orders!A:E:append?valueInputOption=RAW&insertDataOption=INSERT_ROWS' }
    concurrency: 1
    idempotency: find
    find: list # a sheet can only be read whole
    key: order
    list:
      http:
        api: sheets
        url: /values/Orders!A2:E?valueRenderOption=UNFORMATTED_VALUE
        # An empty sheet has `range` and no `values`.
        items: |
          range ? [$map(values, function($row) { { "order": $row[0], "total": $row[4] } })[$exists(order) and order != ""]]
flows:
  rows:
    from: shop
    to: sheet
    key: body.id
    filter: body.status in ['processing', 'completed']
    transform: |
      {
        "values": [[
          $string(body.id),
          $substring(body.date_created_gmt, 0, 10),
          body.billing.first_name & " " & body.billing.last_name,
          "" & body.billing.email,
          $number(body.total)
        ]]
      }
    reconcile:
      amount: total
      expect: { total: body.total }
