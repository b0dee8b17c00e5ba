// SPDX-License-Identifier: MIT
#include "base/number.h"

#include <errno.h>
#include <stdckdint.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"

constexpr int DECIMALS_MAX = 22; /* The largest power of ten that a double holds exactly. */

int parse_hex_digit(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	if (digit >= 'a' && digit <= 'f')
		return digit - 'a' + 10;
	if (digit >= 'A' && digit <= 'F')
		return digit - 'A' + 10;
	return -1;
}

int number_scan_digits(const char **text, unsigned int base, uint64_t *number)
{
	const char *at = *text;
	uint64_t sum = 0;

	for (; (unsigned int)parse_hex_digit(*at) < base; at++)
		if (ckd_mul(&sum, sum, base) || ckd_add(&sum, sum, parse_hex_digit(*at)))
			return -ERANGE;
	if (at == *text)
		return -EINVAL;
	*text = at;
	*number = sum;
	return 0;
}

int number_scan(const char **text, uint64_t *number)
{
	if (strncasecmp(*text, "0x", 2) != 0 || parse_hex_digit((*text)[2]) < 0)
		return number_scan_digits(text, 10, number);
	*text += 2;
	return number_scan_digits(text, 16, number);
}

/* A number as it is written, such as 1.5K. */
struct quantity {
	uint64_t whole, unit;
	const char *fraction; /* The digits after the point. */
	size_t decimals;
};

static void scan_fraction(const char **text, struct quantity *quantity)
{
	quantity->fraction = *text + 1;
	quantity->decimals = strspn(quantity->fraction, "0123456789");
	*text = quantity->fraction + quantity->decimals;
}

/* The fraction times the unit, rounded down. Sets *@inexact if there was a remainder. */
static uint64_t scale_fraction(const struct quantity *quantity, bool *inexact)
{
	uint64_t part = 0;

	for (size_t i = quantity->decimals; i--; part /= 10) {
		part += (uint64_t)(quantity->fraction[i] - '0') * quantity->unit;
		*inexact |= part % 10 != 0;
	}
	return part;
}

uint64_t number_scan_nanoseconds(const char **text)
{
	struct quantity quantity = { .unit = SECOND };
	bool inexact = false;

	if (**text == '.')
		scan_fraction(text, &quantity);
	return scale_fraction(&quantity, &inexact);
}

static uint64_t scan_unit(const char **text)
{
	static const char units[] = "KkMmGgTtPpEe";
	const char *unit = **text ? strchr(units, **text) : nullptr;

	if (!unit)
		return 1;
	*text += 1;
	if (!strncasecmp(*text, "ib", 2))
		*text += 2;
	else if (**text == 'B' || **text == 'b')
		*text += 1;
	return 1ULL << (10 * (1 + (unit - units) / 2));
}

static int scan_quantity(const char **text, struct quantity *quantity)
{
	bool hex = !strncasecmp(*text, "0x", 2);
	int err = number_scan(text, &quantity->whole);

	if (err)
		return err;
	if (!hex && **text == '.' && (unsigned int)parse_hex_digit((*text)[1]) < 10)
		scan_fraction(text, quantity);
	quantity->unit = scan_unit(text);
	return 0;
}

int number_scan_size(const char **text, uint64_t *below, uint64_t *above)
{
	struct quantity quantity = {};
	int err = scan_quantity(text, &quantity);
	bool inexact = false;

	if (err || (quantity.decimals && quantity.unit == 1))
		return err ?: -EINVAL;
	if (ckd_mul(below, quantity.whole, quantity.unit))
		return -ERANGE;
	*below += scale_fraction(&quantity, &inexact);
	return ckd_add(above, *below, (uint64_t)inexact) ? -ERANGE : 0;
}

int number_scan_real(const char **text, double *real)
{
	struct quantity quantity = {};
	int err = scan_quantity(text, &quantity);
	double digits = (double)quantity.whole, scale = 1;

	if (err)
		return err;
	/* Dividing once makes 0.3 the double that 3.0 / 10 is. */
	for (size_t i = 0; i < quantity.decimals && i < DECIMALS_MAX; i++) {
		digits = digits * 10 + (quantity.fraction[i] - '0');
		scale *= 10;
	}
	*real = digits / scale * (double)quantity.unit;
	return 0;
}

int number_parse(const char *text, uint64_t max, uint64_t *number)
{
	int err = number_scan(&text, number);

	if (err)
		return err;
	if (*text)
		return -EINVAL;
	return *number > max ? -ERANGE : 0;
}
