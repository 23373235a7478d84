// Where the app runs. The files in `ui/hosts` each make one.

/** @type {Host} */
export let host;

/** @param {Host} own */
export function useHost(own) {
  host = own;
}
