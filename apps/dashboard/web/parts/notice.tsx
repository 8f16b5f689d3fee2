import type { ComponentChildren, VNode } from 'preact';
import type { Problem } from '../live.ts';
import type { Tone } from './badge.tsx';
import { Icon } from './icon.tsx';

interface Props {
  title: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: Props & { tone: Tone }): VNode {
  return (
    <div class={`notice panel ${tone}`} role="alert">
      <Icon name="alert" />
      <div>
        <strong>{title}</strong> {children}
      </div>
    </div>
  );
}

export function Empty({ title, children }: Props): VNode {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

/** Stands in for data that has not arrived. */
export function Pending({ problem }: { problem?: Problem }): VNode {
  return <p class="empty">{problem?.message ?? 'Reading…'}</p>;
}
