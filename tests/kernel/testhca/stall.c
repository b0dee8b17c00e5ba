// SPDX-License-Identifier: MIT
/* Keeps a lock of the kernel held: a process's mmap_lock, or the RTNL lock. */
#include <linux/delay.h>
#include <linux/proc_fs.h>
#include <linux/rtnetlink.h>

#include "testhca.h"

#define STALL_FILE "testhca-stall"

static bool hang_mmap;
module_param(hang_mmap, bool, 0644);

/* The kernel calls this with the process's mmap_lock held for writing. */
static int stall(struct file *file, struct vm_area_struct *area)
{
	while (READ_ONCE(hang_mmap))
		msleep(200);
	return -ENODEV;
}

static bool hang_rtnl;
static DECLARE_COMPLETION(rtnl_taken);

static void hold_rtnl(struct work_struct *work)
{
	rtnl_lock();
	complete(&rtnl_taken);
	while (READ_ONCE(hang_rtnl))
		msleep(200);
	rtnl_unlock();
}

static DECLARE_WORK(rtnl_holder, hold_rtnl);

/* Returns once the lock is held, or free again. */
static int set_hang_rtnl(const char *text, const struct kernel_param *parameter)
{
	bool before = hang_rtnl;
	int err = param_set_bool(text, parameter);

	if (hang_rtnl && !before) {
		queue_work(system_long_wq, &rtnl_holder);
		wait_for_completion(&rtnl_taken);
	} else if (!hang_rtnl) {
		flush_work(&rtnl_holder);
	}
	return err;
}

static const struct kernel_param_ops hang_rtnl_ops = { .set = set_hang_rtnl,
						       .get = param_get_bool };
module_param_cb(hang_rtnl, &hang_rtnl_ops, &hang_rtnl, 0644);

int stall_start(void)
{
	static const struct proc_ops operations = { .proc_mmap = stall };

	return proc_create(STALL_FILE, 0444, NULL, &operations) ? 0 : -ENOMEM;
}

void stall_stop(void)
{
	remove_proc_entry(STALL_FILE, NULL);
}
