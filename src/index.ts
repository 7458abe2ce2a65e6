export { type Refloat, type Signed, createRefloat } from './library/refloat.ts';
export type { StartOptions } from './library/serve.ts';
export { checkSetup } from './library/check.ts';
export { flow } from './library/options.ts';
export type * from './library/options.ts';
export { PermanentError, RetryAfterError } from './engine/delivery/handler-errors.ts';
export { OptionsError, RefloatError } from './core/errors.ts';
export type { AddOneOptions, AddOptions, Added } from './engine/intake/adding.ts';
export type { BatchHandler, Handler, Job, Poller } from './engine/delivery/handler.ts';
export type { StepContext, StepOptions } from './engine/delivery/steps.ts';
export type { JobQuery } from './store/ops/search.ts';
export type * from './library/types.ts';
export type { FallbackFunction, FetchFunction, ReadFunction } from './engine/lookups/options.ts';
export type { Hooks } from './server/hooks.ts';

// For writing a connector.
export { failureOfReply } from './core/http-outcome.ts';
export { DONE, type Outcome, OutcomeError } from './core/outcome.ts';
export { type Connector, type ConnectorContext, role } from './core/ports/connector.ts';
export type { Delivery, Destination, Idempotency } from './core/ports/destination.ts';
export type { HttpClient, HttpReply, HttpRequest } from './core/ports/http.ts';
export type { Alert, Notifier } from './core/ports/notifier.ts';
export type { Finder, LookupSource, Page, Reader, Window } from './core/ports/reader.ts';
export type { Call, Clock, Logger, Notes } from './core/ports/runtime.ts';
export type { Incoming, Sender, Verification } from './core/ports/sender.ts';
export { type Product, readProduct } from './connectors/channels/product.ts';
export { CHANNEL, deliverProducts } from './connectors/channels/deliver.ts';
export type { Consent } from './apis/index.ts';
