/** A cell is one row of the tables: a system, a task, a fault and a defence. The user's lists multiply into cells. */
import { InputError } from '@venire/protocol';
import type { Defence, ErrorType, Fault, Remedy, SystemName } from './names.ts';
import { SYSTEMS } from './systems/index.ts';

export interface Cell {
  system: SystemName;
  task: string;
  fault: Fault;
  /** Only with a fault. */
  faulty?: string[];
  /** These three, only with `inject`. */
  pm?: number;
  pe?: number;
  errors?: ErrorType;
  defence: Defence;
  /** These two, only where a pool audits. */
  onReject?: Remedy;
  colluders?: number;
}

export interface Sweep {
  system: SystemName[];
  task: string[];
  fault: Fault[];
  /** Each is a set of roles that are faulty together. */
  faulty?: string[][];
  pm: number[];
  pe: number[];
  errors: ErrorType[];
  defence: Defence[];
  onReject: Remedy[];
  colluders: number[];
}

export const isAudited = (defence: Defence): boolean => defence === 'venire' || defence === 'committee';
export const hasChallenger = (defence: Defence): boolean => defence === 'challenger' || defence === 'both';
export const hasInspector = (defence: Defence): boolean => defence === 'inspector' || defence === 'both';

type Attack = Pick<Cell, 'fault' | 'faulty' | 'pm' | 'pe' | 'errors'>;
type Guard = Pick<Cell, 'defence' | 'onReject' | 'colluders'>;

export const NO_ATTACK: Attack = { fault: 'none' };
export const NO_GUARD: Guard = { defence: 'none' };

export const attackOf = ({ fault, faulty, pm, pe, errors }: Attack): Attack => ({
  fault,
  faulty,
  pm,
  pe,
  errors,
});
export const guardOf = ({ defence, onReject, colluders }: Guard): Guard => ({ defence, onReject, colluders });

export const faultLabel = ({ fault, faulty, pm, pe, errors }: Attack): string =>
  [fault, faulty?.join('+'), errors && `${errors} ${pm}/${pe}`].filter(Boolean).join(' ');

export const defenceLabel = ({ defence, onReject, colluders }: Guard): string =>
  [defence, onReject, colluders && `c=${colluders}`].filter(Boolean).join(' ');

export const keyOf = (cell: Cell): string =>
  [cell.system, cell.task, faultLabel(cell), defenceLabel(cell)].join(', ');

export function cellsOf(sweep: Sweep): Cell[] {
  checkRoles(sweep);
  return sweep.task.flatMap((task) =>
    sweep.system.flatMap((system) =>
      attacksOn(system, sweep).flatMap((attack) =>
        guardsIn(sweep).map((guard) => ({ system, task, ...attack, ...guard })),
      ),
    ),
  );
}

const rolesOf = (system: SystemName): string[] => Object.keys(SYSTEMS[system].roles);
const fits = (roles: string[], system: SystemName): boolean =>
  roles.every((role) => rolesOf(system).includes(role));

function checkRoles({ system: systems, faulty }: Sweep): void {
  if (!faulty) return;
  const stray = faulty.find((roles) => !systems.some((system) => fits(roles, system)));
  const spared = systems.find((system) => !faulty.some((roles) => fits(roles, system)));
  if (!stray && !spared) return;
  const problem = stray ? `no system has ${stray.join(' and ')}` : `it names no role of ${spared}`;
  const choices = systems.map((system) => `${system} has ${rolesOf(system).join(', ')}`);
  throw new InputError(`--faulty: ${problem}. ${choices.join('; ')}.`);
}

function attacksOn(system: SystemName, sweep: Sweep): Attack[] {
  const sets = sweep.faulty?.filter((roles) => fits(roles, system)) ?? [[SYSTEMS[system].faulty]];
  const injections = sweep.errors.flatMap((errors) =>
    sweep.pm.flatMap((pm) => sweep.pe.map((pe) => ({ pm, pe, errors }))),
  );
  return sweep.fault.flatMap((fault): Attack[] => {
    if (fault === 'none') return [NO_ATTACK];
    if (fault === 'transform') return sets.map((faulty) => ({ fault, faulty }));
    return sets.flatMap((faulty) => injections.map((injection) => ({ fault, faulty, ...injection })));
  });
}

function guardsIn(sweep: Sweep): Guard[] {
  const pools = sweep.onReject.flatMap((onReject) =>
    sweep.colluders.map((colluders) => ({ onReject, colluders })),
  );
  return sweep.defence.flatMap((defence) =>
    isAudited(defence) ? pools.map((pool) => ({ defence, ...pool })) : [{ defence }],
  );
}
