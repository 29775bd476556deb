// Numbers as people read them.

/** `m:ss`, or `h:mm:ss` from an hour on, rounded as the command line rounds it. */
export function clock(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const units = Math.round(Math.max(seconds, 0) * scale);
  const whole = Math.floor(units / scale);
  const hour = Math.floor(whole / 3600);
  const minute = Math.floor(whole / 60) % 60;
  const two = (number) => String(number).padStart(2, "0");
  const time = hour ? `${hour}:${two(minute)}:${two(whole % 60)}` : `${minute}:${two(whole % 60)}`;
  return decimals ? `${time}.${String(units % scale).padStart(decimals, "0")}` : time;
}

export const stretch = ({ start_s, end_s }) => `${clock(start_s)} – ${clock(end_s)}`;

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** To the millisecond, which keeps addresses short. */
export const rounded = (seconds) => Math.round(seconds * 1000) / 1000;

/** A round number of seconds, at least `least_s`, to put between the ticks of an axis. */
export function tickStep(least_s) {
  const steps_s = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
  return steps_s.find((step_s) => step_s >= least_s) ?? Math.ceil(least_s / 3600) * 3600;
}
