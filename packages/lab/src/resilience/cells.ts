/** A cell is one row of the results: one combination of a system, a task, a fault and a defence. */
import { InputError } from '@venire/protocol';
import type { Defence, ErrorType, Fault, Sweep } from './settings.ts';
import { SYSTEMS, type SystemName } from './systems/index.ts';

interface FaultSetting {
  fault: Fault;
  faulty?: string[];
  /** These three are set only for `inject`. */
  pm?: number;
  pe?: number;
  errors?: ErrorType;
}

interface DefenceSetting {
  defence: Defence;
  /** These two are set only where a pool audits. */
  onReject?: Sweep['onReject'][number];
  colluders?: number;
}

export interface Cell extends FaultSetting, DefenceSetting {
  system: SystemName;
  task: string;
}

export const isAudited = (defence: Defence): boolean => defence === 'venire' || defence === 'committee';
export const hasChallenger = (defence: Defence): boolean => defence === 'challenger' || defence === 'both';
export const hasInspector = (defence: Defence): boolean => defence === 'inspector' || defence === 'both';

export const faultLabel = ({ fault, faulty, pm, pe, errors }: Cell): string =>
  [fault, faulty?.join('+'), errors && `${errors} ${pm}/${pe}`].filter(Boolean).join(' ');

export const defenceLabel = ({ defence, onReject, colluders }: Cell): string =>
  [defence, onReject, colluders && `c=${colluders}`].filter(Boolean).join(' ');

export const keyOf = (cell: Cell): string =>
  [cell.system, cell.task, faultLabel(cell), defenceLabel(cell)].join(', ');

export function cellsOf(sweep: Sweep, task: string): Cell[] {
  checkRoles(sweep);
  return sweep.system.flatMap((system) =>
    faultsOf(sweep, system).flatMap((fault) =>
      defencesOf(sweep).map((defence) => ({ system, task, ...fault, ...defence })),
    ),
  );
}

const rolesOf = (system: SystemName): string[] => Object.keys(SYSTEMS[system].roles);
const hasRoles = (system: SystemName, roles: string[]): boolean =>
  roles.every((role) => rolesOf(system).includes(role));

function checkRoles({ system: systems, faulty }: Sweep): void {
  if (!faulty) return;
  const unknown = faulty.find((roles) => !systems.some((system) => hasRoles(system, roles)));
  const unaffected = systems.find((system) => !faulty.some((roles) => hasRoles(system, roles)));
  if (!unknown && !unaffected) return;
  const problem = unknown ? `no system has ${unknown.join(' and ')}` : `it names no role of ${unaffected}`;
  const choices = systems.map((system) => `${system} has ${rolesOf(system).join(', ')}`);
  throw new InputError(`--faulty: ${problem}. ${choices.join('; ')}.`);
}

function faultsOf(sweep: Sweep, system: SystemName): FaultSetting[] {
  const roleSets = sweep.faulty?.filter((roles) => hasRoles(system, roles)) ?? [[SYSTEMS[system].faulty]];
  const injections = sweep.errors.flatMap((errors) =>
    sweep.pm.flatMap((pm) => sweep.pe.map((pe) => ({ pm, pe, errors }))),
  );
  return sweep.fault.flatMap((fault): FaultSetting[] => {
    if (fault === 'none') return [{ fault }];
    if (fault === 'transform') return roleSets.map((faulty) => ({ fault, faulty }));
    return roleSets.flatMap((faulty) => injections.map((injection) => ({ fault, faulty, ...injection })));
  });
}

function defencesOf(sweep: Sweep): DefenceSetting[] {
  return sweep.defence.flatMap((defence) => {
    if (!isAudited(defence)) return [{ defence }];
    return sweep.onReject.flatMap((onReject) =>
      sweep.colluders.map((colluders) => ({ defence, onReject, colluders })),
    );
  });
}
