/* SPDX-License-Identifier: MIT */
/* Declares the types of facts. Redaction leaves out a fact whose type is not listed. */
#ifndef SOURCE_FACT_TYPES_H
#define SOURCE_FACT_TYPES_H

#include "host/fact.h"

#define FACT_TYPE(name) extern const struct fact_type name;
#include "source/fact_types.def"
#undef FACT_TYPE

#endif
