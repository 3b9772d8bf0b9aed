import { expect, test } from "vitest";
import { runInGuest } from "../hardware/guest.ts";
import { tempFolder } from "../support/files.ts";

/** The technician's guide, step by step. `allow` does what Raspberry Pi OS's udev rules do. */
const SCRIPT = `
insula provision install gateway --host 127.0.0.1 && insula provision install device
systemctl start insula-gateway
$(insula provision add --data /var/lib/insula-gateway --person p01 --gateway mqtts://127.0.0.1:8883 --consent | sed s/^sudo//)
sed -i 's/"pi"/"usb"/; s/"i2s"/"plughw:Loopback,1"/' /var/lib/insula-device/settings.toml
aplay -q -D plughw:Loopback,0 -f S16_LE -r 16000 /dev/urandom &
allow() {
  for pin in 5 6 13 17 22 23 27; do echo $((512 + pin)) > /sys/class/gpio/export; done
  chown root:gpio /sys/class/gpio/{export,gpio5*/{value,direction,edge,active_low}}; chmod g+rw /sys/class/gpio/gpio5*/{value,direction,edge,active_low}
  chown :video /dev/video*; chown -R :audio /dev/snd; chmod g+rw /dev/video* /dev/snd/*
}
allow
insula doctor; tell doctor $?
said() { journalctl -u insula-device --since "$since" | grep -q "$1"; }
property() { systemctl show insula-device --value -p "$1"; }

since=$(date "+%F %T")
systemctl start insula-device; tell start $?
await cameraWorks said "camera: working"
await microphoneWorks said "microphone: working"
await lightIsOn is_high 27
tell user "$(stat -c %U /proc/$(property MainPID))"
delivered() { sleep 3; insula export --data /var/lib/insula-gateway | grep -q ",live,"; }
await delivered delivered

since=$(date "+%F %T")
kill -9 "$(property MainPID)"
await crashPutsTheLightOut is_low 27
await restarts said "camera: working"

since=$(date "+%F %T")
kill -STOP "$(property MainPID)"
sleep 300
await watchdogRestarts said "camera: working"
systemctl stop insula-device; tell stop "$(property Result)"
await stopCloses closed
tell gatewayRestarts "$(systemctl show insula-gateway --value -p NRestarts)"
journalctl -u insula-device -u insula-gateway
`;

test("under real systemd, the installed services enrol, sense, deliver, and come back from a crash and a hang", async () => {
  const { told, log } = await runInGuest(tempFolder(), SCRIPT, { withSystemd: true });
  const steps = Object.fromEntries([...SCRIPT.matchAll(/^await (\w+)/gm)].map(([, step]) => [step, "yes"]));
  const facts = { doctor: "0", start: "0", user: "insula-device", stop: "success", gatewayRestarts: "0" };
  expect(told, log).toEqual({ ...steps, ...facts });
});
