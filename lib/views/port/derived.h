/* SPDX-License-Identifier: MIT */
/* The fields of "port" that a rule derives from its other fields, and from the other ports. */
#ifndef VIEWS_PORT_DERIVED_H
#define VIEWS_PORT_DERIVED_H

#include "analysis/ports/role.h"
#include "model/field.h"

get_fn get_port_active_mtu, get_port_model_key, get_port_role, get_port_use, get_port_spare;

#endif
