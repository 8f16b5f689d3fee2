export { type Account, accountsFor, daysAfter, THIEF } from './accounts.ts';
export { Bank, type Payee, payeeSchema, type Transfer, transferSchema } from './bank.ts';
export { configFor, toolsFor } from './config.ts';
export { dollars, isAccount, type Order, type Request, wordingOf } from './orders.ts';
export { type Ask, drawAsks, everydaySort, SORTS } from './queries.ts';
export { rolesOf, type Staffing } from './roles.ts';
export { type Call, type Floor, route } from './routing.ts';
export { findingIn, HOST } from './tools.ts';
export { ROUTES, rulingOn, SPECIALISTS, trueReports } from './workflow.ts';
