export const topics = {
  records: (deviceId: string) => `insula/${deviceId}/records`,
  hello: (deviceId: string) => `insula/${deviceId}/hello`,
  standing: (deviceId: string) => `insula/${deviceId}/standing`,
  receipts: (deviceId: string) => `insula/${deviceId}/receipts`,
};

/** The name in every gateway's certificate. Devices check this, not the address, which may change. */
export const GATEWAY_NAME = "gateway.insula.invalid";
