// One filter and one transform, as Refloat's expressions and as the plain JavaScript that a peer would use.
export const MAPPING = {
  filter: 'body.status = "paid" and body.total > 0',
  transform: `{
    "order": body.id,
    "email": body.email,
    "city": body.address.city,
    "total": body.total,
    "units": $sum(body.lines.quantity)
  }`,
};

export const passes = (order) => order.status === 'paid' && Number(order.total) > 0;

export const mapped = (order) => ({
  order: order.id,
  email: order.email,
  city: order.address.city,
  total: order.total,
  units: order.lines.reduce((units, line) => units + line.quantity, 0),
});
