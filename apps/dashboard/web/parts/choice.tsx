import type { VNode } from 'preact';

interface Props {
  label: string;
  /** The name of the empty choice. */
  any: string;
  value: string | undefined;
  options: string[];
  describe?: (option: string) => string;
  link: (option: string) => string;
}

/** A menu whose choice is kept in the address. */
export function Choice({ label, any, value = '', options, describe = String, link }: Props): VNode {
  return (
    <label class="choice row note">
      <span>{label}</span>
      <select value={value} onChange={(event) => location.assign(link(event.currentTarget.value))}>
        <option value="">{any}</option>
        {[...new Set([...options, value])].filter(Boolean).map((option) => (
          <option key={option} value={option}>
            {describe(option)}
          </option>
        ))}
      </select>
    </label>
  );
}
