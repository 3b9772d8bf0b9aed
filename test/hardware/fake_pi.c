// A kernel module for the test guest: a Raspberry Pi's GPIO header, and an I2C bus with a MAX30102 on it.
#include <linux/gpio/driver.h>
#include <linux/i2c.h>
#include <linux/irq.h>
#include <linux/module.h>

#define LINES 28

// Inputs start high, as behind a pull-up.
static unsigned long levels = ~0UL, outputs;
static int first_irq;

static int get(struct gpio_chip *chip, unsigned line) { return test_bit(line, &levels); }
static void set(struct gpio_chip *chip, unsigned line, int level) { assign_bit(line, &levels, level); }
static int direction(struct gpio_chip *chip, unsigned line) { return !test_bit(line, &outputs); }
static int to_irq(struct gpio_chip *chip, unsigned line) { return first_irq + line; }

static int input(struct gpio_chip *chip, unsigned line)
{
	clear_bit(line, &outputs);
	return 0;
}

static int output(struct gpio_chip *chip, unsigned line, int level)
{
	set_bit(line, &outputs);
	set(chip, line, level);
	return 0;
}

static struct gpio_chip header = {
	.label = "pinctrl-bcm2711", .base = 512, .ngpio = LINES, .get = get, .set = set, .to_irq = to_irq,
	.get_direction = direction, .direction_input = input, .direction_output = output,
};
// Boards have other chips too, and this one is listed first.
static struct gpio_chip expander = { .label = "raspberrypi-exp-gpio", .base = 400, .ngpio = 8 };

// Writing a line's number to the parameter `flip` changes its level, as a button does.
static int flip(const char *text, const struct kernel_param *parameter)
{
	unsigned line;

	if (kstrtouint(text, 10, &line) || line >= LINES)
		return -EINVAL;
	change_bit(line, &levels);
	return generic_handle_irq_safe(first_irq + line);
}
module_param_call(flip, flip, NULL, NULL, 0200);
module_param(levels, ulong, 0400);

// The infrared LED reads the sample's number, so a test can see any that is lost, repeated or taken from red.
static bool plugged = true;
module_param(plugged, bool, 0600);
static u8 registers[256] = { [0xff] = 0x15 }, pointer;
static unsigned long started, taken_bytes;

static unsigned long made(void) { return registers[0x09] == 3 ? jiffies_to_msecs(jiffies - started) / 10 : 0; }

static u8 read_register(void)
{
	unsigned long taken = taken_bytes / 6, waiting = made() - taken;

	if (pointer == 0x07) {
		unsigned place = taken_bytes++ % 6;

		return place < 3 ? 0 : taken >> 8 * (5 - place);
	}
	registers[0x04] = (taken + min(waiting, 32UL)) % 32;
	registers[0x05] = waiting > 32 ? min(waiting - 32, 31UL) : 0;
	registers[0x06] = taken % 32;
	return registers[pointer++];
}

static void write_register(u8 value)
{
	if (pointer == 0x09)
		started = jiffies, taken_bytes = 0;
	if (pointer == 0x06)
		taken_bytes = 6 * made();
	registers[pointer++] = value;
}

static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	struct i2c_msg *message;
	int i;

	for (message = messages; message < messages + count; message++) {
		if (message->addr != 0x57 || !plugged)
			return -EREMOTEIO;
		for (i = 0; i < message->len; i++) {
			if (message->flags & I2C_M_RD)
				message->buf[i] = read_register();
			else if (i == 0)
				pointer = message->buf[0];
			else
				write_register(message->buf[i]);
		}
	}
	return count;
}

static u32 functionality(struct i2c_adapter *adapter) { return I2C_FUNC_I2C | I2C_FUNC_SMBUS_EMUL; }
static const struct i2c_algorithm algorithm = { .master_xfer = transfer, .functionality = functionality };
static struct i2c_adapter bus = { .owner = THIS_MODULE, .algo = &algorithm, .name = "fake", .nr = 1 };

static int __init start(void)
{
	int line;

	first_irq = irq_alloc_descs(-1, 100, LINES, 0);
	for (line = 0; line < LINES; line++) {
		irq_set_chip_and_handler(first_irq + line, &dummy_irq_chip, handle_simple_irq);
		irq_clear_status_flags(first_irq + line, IRQ_NOREQUEST | IRQ_NOPROBE);
	}
	return gpiochip_add_data(&expander, NULL) ?: gpiochip_add_data(&header, NULL) ?: i2c_add_numbered_adapter(&bus);
}
module_init(start);
// The kernel lends its GPIO interface only to modules that offer the GPL.
MODULE_LICENSE("Dual BSD/GPL");
