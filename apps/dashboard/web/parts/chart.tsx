import { type PlotOptions, plot } from '@observablehq/plot';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

interface Props {
  /** What it shows, for those who cannot see it. */
  label: string;
  options: PlotOptions;
}

/** A plot as wide as its place. */
export function Chart({ label, options }: Props): VNode {
  const place = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (place.current) observer.observe(place.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    // Drawing again would take the tip from under the pointer.
    if (width === 0 || place.current?.querySelector('[aria-label=tip] text')) return;
    const drawn = plot({ width, ...options });
    // The content security policy forbids inline styles, so the style sheet has these rules.
    drawn.querySelector('style')?.remove();
    place.current?.replaceChildren(drawn);
  }, [width, options]);
  return <div class="chart" role="img" aria-label={label} ref={place} />;
}
