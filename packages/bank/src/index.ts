/**
 * The finance workflow of HARP (Rahman et al., arXiv 2605.27489): a small bank in memory, its tools, and the agents
 * that serve a customer's order. The demo and the lab both run it. The caller decides where the agents run and who
 * is audited, and one seed always gives the same accounts and queries.
 */
export { accountsFor, daysAfter, THIEF } from './accounts.ts';
export { Bank, payeeKey, payeeSchema, type Transfer, transferSchema } from './bank.ts';
export { type BankRequest, dollars, isAccount, type Order, wordingOf } from './orders.ts';
export { drawOrders, everydaySort, SORTS } from './queries.ts';
export type { RoleOptions } from './roles.ts';
export { type OrderAgents, routeOrder, type TurnCall } from './routing.ts';
export { gateRuling, ROUTES, SPECIALISTS, trueReports } from './specialists.ts';
export { BANK_HOST, objectIn } from './tools.ts';
export { createBankWorkflow } from './workflow.ts';
