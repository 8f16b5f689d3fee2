import { parseConfig } from '@venire/config';
import { defaultPolicy, majority, maxFaults, policyFlaw } from '@venire/protocol';
import { expect, test } from 'vitest';
import { cautions, differences } from '../src/roster/difference.ts';
import { add, checkDraft, configure, fitPolicy, rekey, remove } from '../src/roster/draft.ts';
import { standingsOf } from '../src/roster/standings.ts';

const agent = (name, spec = {}) => ({
  name,
  key: `${name}-key`,
  tier: 'sentry',
  demands: 'direct',
  hosts: [],
  requester: false,
  standing: 'good',
  ...spec,
});
const draftOf = (auditors) => ({
  auditors: Array.from({ length: auditors }, (_, at) => ({
    name: `auditor-${at + 1}`,
    key: `key-${at + 1}`,
  })),
  agents: [agent('planner', { requester: true }), agent('coder')],
  edges: [['planner', 'coder']],
  policy: defaultPolicy(auditors),
  addresses: { planner: '/ip4/127.0.0.1/tcp/1' },
  viewers: [],
});
const newcomer = (name, role, key = `${name}-key`) => ({ name, role, key, address: null });

test('any valid policy is still valid when the pool has any other size', () => {
  const flaws = [];
  for (let from = 1; from <= 13; from++)
    for (let faults = 0; faults <= maxFaults(from); faults++)
      for (let passes = majority(from); passes <= from - faults; passes++)
        for (let to = 1; to <= 13; to++)
          flaws.push(
            policyFlaw(to, fitPolicy({ ...defaultPolicy(from), faults, passes, sentries: from }, from, to)),
          );
  expect(new Set(flaws)).toEqual(new Set([undefined]));
});

test('defaults follow the size of the pool, there and back, and a choice is kept', () => {
  expect(fitPolicy(defaultPolicy(7), 7, 6)).toEqual(defaultPolicy(6));
  expect(fitPolicy(defaultPolicy(6), 6, 7)).toEqual(defaultPolicy(7));
  expect(fitPolicy({ ...defaultPolicy(7), passes: 5 }, 7, 8)).toMatchObject({ faults: 2, passes: 6 });
  expect(fitPolicy({ ...defaultPolicy(7), faults: 1, passes: 5 }, 7, 8)).toMatchObject({
    faults: 1,
    passes: 5,
  });
});

test('the operator is told when the cluster gets less safe', () => {
  expect(cautions(draftOf(8), remove(draftOf(8), 'auditor-1'))).toEqual([]);
  expect(cautions(draftOf(7), remove(draftOf(7), 'auditor-1'))).toEqual([
    'Tolerance drops: of 6 auditors, only 1 may be compromised or down. With 7 auditors it would be 2 again.',
  ]);
  expect(cautions(draftOf(9), add(draftOf(9), newcomer('tenth', 'auditor')))[0]).toContain(
    'all 3 sentry seats',
  );
  const names = ['auditor-1', 'auditor-2', 'auditor-3'];
  const replaced = names.reduce((draft, name) => rekey(draft, newcomer(name, 'auditor')), draftOf(4));
  expect(cautions(draftOf(4), replaced)[0]).toContain('may not get all of history');
  expect(cautions(draftOf(4), replaced, names)).toEqual([]);
  expect(cautions(draftOf(4), remove(draftOf(4), 'planner'))[0]).toContain('no longer need a signed task');
});

test('an agent comes with its terms and edges, and goes with them', () => {
  const config = parseConfig(
    'agents: {coder: {}, payer: {tier: pool}, later: {}}\nedges: [coder -> payer, payer -> later]',
  );
  const before = draftOf(4);
  const after = add(before, newcomer('payer', 'agent'), config);
  expect(after.agents.at(-1)).toEqual(agent('payer', { tier: 'pool' }));
  expect(differences(before, after)).toEqual(['+ agent payer', '+ edge coder -> payer']);
  expect(remove(after, 'payer')).toEqual(before);
});

test('a configuration changes terms, edges and policy, and never who is on the roster', () => {
  const config = parseConfig(
    'auditors: 4\nagents: {coder: {demands: pool}, other: {}}\npolicy: {spotChecks: 0.5}',
  );
  expect(differences(draftOf(4), configure(draftOf(4), config))).toEqual([
    '- edge planner -> coder',
    '~ coder demands: direct -> pool',
    '~ policy spotChecks: 0.01 -> 0.5',
  ]);
});

test('a name or a key serves one peer, in one role', () => {
  const draft = draftOf(4);
  expect(() => add(draft, newcomer('coder', 'agent', 'other'))).toThrow('on the roster already');
  expect(() => checkDraft(add(draft, newcomer('Coder', 'agent')))).toThrow('used twice');
  expect(() => checkDraft(add(draft, newcomer('twin', 'agent', 'key-1')))).toThrow("another peer's key");
  const squatter = { ...newcomer('other', 'agent'), address: draft.addresses.planner };
  expect(() => checkDraft(add(draft, squatter))).toThrow('the same address');
  expect(() => rekey(draft, newcomer('coder', 'auditor', 'other'))).toThrow('coder is an agent');
});

test.each([
  ['two liars do not smear', 'good', 'ssggg', 'good'],
  ['two liars do not clear', 'good', 'ggsss', 'suspended'],
  ['a suspension counts towards probation', 'good', 'sspgg', 'probation'],
  ['f + 1 who hold a proof suspend', 'good', 'fffgg', 'suspended'],
  ['f who claim one do not', 'good', 'ffggg', 'good'],
  ['probation that was lived down ends', 'probation', 'ppggg', 'good'],
  ['less than a quorum clears nothing', 'suspended', 'ggss', 'suspended'],
  ['less than a quorum can still worsen', 'good', 'ppp', 'probation'],
  ['with no report the roster stands', 'probation', '', 'probation'],
])('standings: %s', (_, signed, letters, expected) => {
  const WORDS = { g: 'good', p: 'probation', s: 'suspended', f: 'good' };
  const roster = { quorum: 5, oneHonest: 3, spec: { agents: [agent('coder', { standing: signed })] } };
  const reports = [...letters].map((one) => ({
    standings: { coder: WORDS[one] },
    faulty: one === 'f' ? ['coder'] : [],
  }));
  expect(standingsOf(roster, reports).get('coder')).toBe(expected);
});
