# Runs Laravel's job classes in command-line workers. docs/workers.md has the steps.
owner: Your Name
sources:
  laravel:
    webhook:
      provider: token
      secret: ${REFLOAT_SOURCE_TOKEN}
destinations:
  workers:
    pull:
      token: ${REFLOAT_WORKER_TOKEN}
    idempotency: upsert
    concurrency: 4
flows:
  products:
    from: laravel
    to: workers
    key: body.sku
    mode: latest
    # For SyncProduct::__construct(Product $product)
    transform: '{ "product": body.id }'
