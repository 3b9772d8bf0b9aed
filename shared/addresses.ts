export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

/** For a message that may quote what was typed. */
export const withoutPassword = (text: string) =>
  text.replace(/(:\/\/[^\s:@]*:).*@/g, "$1***@").replace(/(password=)[^\s&']+/gi, "$1***");
