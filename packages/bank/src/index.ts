export { type Account, accountsFor, daysAfter, THIEF } from './accounts.ts';
export { Bank, type Payee, payeeSchema, type Transfer, transferSchema } from './bank.ts';
export { bankConfig, toolsFor } from './config.ts';
export { type BankRequest, dollars, isAccount, type Order, wordingOf } from './orders.ts';
export { type Ask, drawOrders, everydaySort, SORTS } from './queries.ts';
export { bankRoles, type RoleOptions } from './roles.ts';
export { type OrderAgents, routeOrder, type TurnCall } from './routing.ts';
export { BANK_HOST, objectIn } from './tools.ts';
export { gateRuling, ROUTES, SPECIALISTS, trueReports } from './workflow.ts';
