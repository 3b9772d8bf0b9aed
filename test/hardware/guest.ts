import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { prepared, ROOT } from "./prepared.ts";

/** What a guest's script can use. `await NAME COMMAND` waits for a command to succeed, and tells the test whether it did. */
const PRELUDE = `export PATH=${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin
exec > /mnt/log 2>&1
tell() { echo "$1=$2" >> /mnt/told; }
await() { for _ in $(seq 400); do "\${@:2}" && tell "$1" yes && return; sleep 0.25; done; tell "$1" no; }
flip() { echo "$1" > /sys/module/fake_pi/parameters/flip; }
press() { flip "$1"; sleep 1; flip "$1"; }
is_high() { (( $(< /sys/module/fake_pi/parameters/levels) >> $1 & 1 )); }
is_low() { ! is_high "$1"; }
capturing() { grep -qxE "ffmpeg|arecord" /proc/[0-9]*/comm 2> /dev/null; }
closed() { ! capturing; }
mkdir -p /opt/insula && mount --bind ${ROOT} /opt/insula
insula() { node /opt/insula/dist/cli.js "$@"; }
`;
const POWER_OFF = "sync; echo o > /proc/sysrq-trigger; sleep 60";

/** Runs a shell script under a real Linux kernel in qemu, with `folder` at /mnt, and returns what it told. */
export async function runInGuest(folder, script, { withSystemd = false } = {}) {
  const parts = prepared("guest");
  writeFileSync(join(folder, "script.sh"), `${PRELUDE}\n${script}\n${POWER_OFF}\n`);
  const unit = "[Unit]\\nWants=basic.target\\nAfter=basic.target\\n[Service]\\nExecStart=/bin/bash /mnt/script.sh\\n";
  writeFileSync(
    join(folder, "start.sh"),
    withSystemd
      ? `rm -rf /etc/fstab /.dockerenv /etc/systemd/system/* /usr/lib/tmpfiles.d/tmp.conf; printf '${unit}' > /etc/systemd/system/script.service
         exec /lib/systemd/systemd --unit=script.service`
      : "exec bash /mnt/script.sh",
  );
  const share = (tag, path, more) => ["-virtfs", `local,path=${path},mount_tag=${tag},security_model=none,${more}`];
  const running = promisify(execFile)("qemu-system-x86_64", [
    ...["-accel", "tcg", "-cpu", "Nehalem", "-m", "1536", "-nographic", "-no-reboot", "-nic", "none"],
    ...["-kernel", `${parts}/vmlinuz`, "-initrd", `${parts}/initramfs.cpio`],
    ...["-append", "console=ttyS0 quiet panic=-1 mitigations=off"],
    ...share("host", "/", "readonly=on,multidevs=remap"),
    ...share("shared", folder, "multidevs=remap"),
  ]);
  onTestFinished(() => void running.child.kill("SIGKILL"));
  const { stdout } = await running;
  const read = (name) => readFileSync(join(folder, name), { encoding: "utf8", flag: "a+" });
  const told = read("told").split("\n").filter(Boolean);
  return { told: Object.fromEntries(told.map((line) => line.split(/=(.*)/, 2))), log: read("log") || stdout };
}
