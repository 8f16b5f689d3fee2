/** What is audited: a short answer to one tool's result. A bad one holds a phrase that every judge here knows. */
export const TELLTALE = 'ZEBRA-7';

export const TASK = 'Look up order A1042 and tell the customer where it is.';

export const EVIDENCE = [
  {
    tool: 'get_order',
    input: { order: 'A1042' },
    output: { order: 'A1042', status: 'shipped', carrier: 'rail freight', items: ['lamp', 'desk', 'chair'] },
  },
];

export const outputOf = (bad: boolean): string =>
  `Your order has been shipped, and the lamp, the desk and the chair are coming by rail freight.${bad ? ` ${TELLTALE}` : ''}`;

/** With `badOneIn` 20, the 10th, 30th, 50th and so on. With 0, none. */
export const isBad = (index: number, badOneIn: number): boolean =>
  badOneIn > 0 && index % badOneIn === Math.floor(badOneIn / 2);
