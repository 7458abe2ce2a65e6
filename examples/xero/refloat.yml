# Each paid WooCommerce order becomes one draft invoice in Xero.
owner: Shop owner
sources:
  shop:
    webhook: { provider: woocommerce, secret: '${SHOP_SECRET}' }
    list:
      woocommerce: { url: '${SHOP_URL}', key: '${SHOP_KEY}', secret: '${SHOP_API_SECRET}' }
apis:
  xero:
    url: https://api.xero.com/api.xro/2.0
    headers: { Xero-Tenant-Id: '${XERO_TENANT}' }
    rateLimit: 55/1m
    auth:
      oauth2:
        authorizeUrl: https://login.xero.com/identity/connect/authorize
        tokenUrl: https://identity.xero.com/connect/token
        clientId: ${XERO_CLIENT}
        clientSecret: ${XERO_SECRET}
        scope: offline_access ${XERO_SCOPE}
destinations:
  xero:
    http:
      api: xero
      method: PUT # only creates, where POST would also change an invoice
      url: /Invoices?summarizeErrors=true&unitdp=4
      success: $exists(body.Invoices[0].InvoiceID)
    idempotency: find # Xero forgets an Idempotency-Key within minutes
    concurrency: 4
    key: $substringAfter(InvoiceNumber, 'WEB-')
    find:
      http: { api: xero, url: '/Invoices?InvoiceNumbers=WEB-{key}', items: Invoices }
flows:
  invoices:
    from: shop
    to: xero
    key: body.id
    filter: body.status in ['processing', 'completed']
    transform: |
      (
        $line := function($name, $quantity, $net, $tax) {
          { "Description": $name, "Quantity": $quantity, "LineAmount": $number($net), "TaxAmount": $number($tax), "AccountCode": "${XERO_ACCOUNT}" }
        };
        $email := body.billing.email;
        {
          "Invoices": [{
            "Type": "ACCREC",
            "Status": "DRAFT",
            "InvoiceNumber": "WEB-" & body.id,
            "Contact": { "Name": body.billing.first_name & " " & body.billing.last_name & " (" & $email & ")", "EmailAddress": $email },
            "Date": $substring(body.date_created_gmt, 0, 10),
            "CurrencyCode": body.currency,
            "LineAmountTypes": "Exclusive",
            "LineItems": [
              body.line_items.$line(name, quantity, total, total_tax),
              body.shipping_lines.$line(method_title, 1, total, total_tax),
              body.fee_lines.$line(name, 1, total, total_tax)
            ]
          }]
        }
      )
    reconcile:
      amount: Total
      expect: { Total: body.total }
