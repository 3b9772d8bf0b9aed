export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

/** For a message that may quote what was typed. */
export const withoutPassword = (text: string) =>
  text.replace(/(:\/\/[^\s:@]*:).*@/g, "$1***@").replace(/(password=)[^\s&']+/gi, "$1***");

const MQTTS_PORT = 8883;

export function addressOf(mqttsUrl: string): { hostname: string; port: number } {
  const { hostname, port } = new URL(mqttsUrl);
  return { hostname: hostname.replace(/^\[|\]$/g, ""), port: Number(port || MQTTS_PORT) };
}
