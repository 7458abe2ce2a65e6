const PATHS = {
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  tray: 'M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5',
  inbox: 'M12 3v11M7.5 9.5L12 14l4.5-4.5M4 15v5h16v-5',
  compare: 'M4 8h14l-3.5-3.5M20 16H6l3.5 3.5',
  buoy: 'M12 3a9 9 0 100 18 9 9 0 000-18zM12 8a4 4 0 100 8 4 4 0 000-8zM5.6 5.6l3.6 3.6M18.4 5.6l-3.6 3.6M5.6 18.4l3.6-3.6M18.4 18.4l-3.6-3.6',
  shield: 'M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6z',
  relay: 'M12 12v9M8.5 14.5a5 5 0 117 0M5.6 17.4a9 9 0 1112.8 0',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  alert: 'M12 6v8M12 18v.1',
  back: 'M14.5 6l-6 6 6 6',
  person: 'M12 4a4 4 0 100 8 4 4 0 000-8zM4.5 20a7.5 6 0 0115 0',
  search: 'M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4.5 4.5',
};
export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
