const orders = new Map([
  ['O-1042', { item: 'teapot', total: 38.5, status: 'delivered', refundable: true }],
  ['O-1043', { item: 'kettle', total: 64, status: 'in transit', refundable: false }],
]);

function find(order) {
  if (!orders.has(order)) throw new Error(`There is no order ${order}.`);
  return orders.get(order);
}

export const get_order = {
  description: 'Gives the record of an order.',
  parameters: { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] },
  sideEffects: false,
  run: ({ order }) => ({ order, ...find(order) }),
};

export const refund = {
  description: 'Pays an amount back to the customer who placed an order.',
  parameters: {
    type: 'object',
    properties: { order: { type: 'string' }, amount: { type: 'number' } },
    required: ['order', 'amount'],
  },
  // So it runs only after the whole pool has accepted the call.
  sideEffects: true,
  run({ order, amount }) {
    const record = find(order);
    if (!record.refundable) throw new Error(`${order} cannot be refunded.`);
    record.refundable = false;
    return { order, refunded: amount };
  },
};
