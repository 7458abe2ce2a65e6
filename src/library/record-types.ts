// The types by which the compiler catches a misspelt field. They give way wherever the fields cannot be known.
type Fields<Value> = Value extends unknown ? keyof Value & string : never;

type Path<Name extends string> = Name | `${Name}${'.' | '['}${string}`;

type Formula = `${string}${' ' | '$' | '`' | '*' | '+' | '&'}${string}`;

/** A field of the payload, a path into one, or an expression. A channel reads `sale_price` as `salePrice`. */
export type FieldOf<Payload> = unknown extends Payload
  ? string
  : Path<Fields<Payload> | ('sku' extends Fields<Payload> ? 'salePrice' : never)> | Formula;

/** One field, several, or the record's field for each of the payload's. */
export type Compared<Field extends string> = Field | readonly Field[] | { [Name in Field]?: string };

/** A record from `list`. One whose type is not known, as from a connector, may have any field. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Listed<Row = unknown> = unknown extends Row ? any : Row;
