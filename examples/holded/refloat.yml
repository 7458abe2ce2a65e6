# Each paid WooCommerce order becomes one draft invoice in Holded.
owner: Shop owner
sources:
  shop:
    webhook: { provider: woocommerce, secret: '${SHOP_SECRET}' }
    list:
      woocommerce: { url: '${SHOP_URL}', key: '${SHOP_KEY}', secret: '${SHOP_API_SECRET}' }
apis:
  holded:
    url: https://api.holded.com/api/invoicing/v1
    rateLimit: 60/1m
    auth:
      header: { name: key, value: '${HOLDED_KEY}' }
destinations:
  holded:
    http:
      api: holded
      url: /documents/invoice
      # Holded answers 200 also with a refusal, or with a page of HTML.
      success: body.status = 1
      failed: body.status = 0
    idempotency: find
    find: list # it cannot be searched by order
    key: '$contains(desc, /^Order \d+$/) ? $substringAfter(desc, " ") : "other-" & id'
    list:
      http:
        { api: holded, url: '/documents/invoice?starttmp={from:unix}&endtmp={to:unix}&sort=created-asc&page={page}' }
flows:
  invoices:
    from: shop
    to: holded
    key: body.id
    filter: body.status in ['processing', 'completed']
    transform: |
      (
        $line := function($name, $units, $net, $tax) {
          { "name": $name, "units": $units, "subtotal": $number($net) / $units, "tax": $number($tax) = 0 ? 0 : ${HOLDED_VAT} }
        };
        {
          "desc": "Order " & body.id,
          "date": $toMillis(body.date_created_gmt & "Z") / 1000,
          "contactName": body.billing.first_name & " " & body.billing.last_name,
          "contactEmail": body.billing.email,
          "currency": $lowercase(body.currency),
          "items": [
            body.line_items.$line(name, quantity, total, total_tax),
            body.shipping_lines.$line(method_title, 1, total, total_tax),
            body.fee_lines.$line(name, 1, total, total_tax)
          ]
        }
      )
    reconcile:
      amount: total
      expect: { total: body.total }
