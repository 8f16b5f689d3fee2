import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';

interface Props {
  title: string;
  /** Where the figures come from. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, tools, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p class="note">{note}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export function Figure({ label, value, detail }: { label: string; value: string; detail: string }): VNode {
  return (
    <div class="figure">
      <dt>{label}</dt>
      <dd class="value">{value}</dd>
      <dd class="note">{detail}</dd>
    </div>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Venire`;
  }, [title]);
}
