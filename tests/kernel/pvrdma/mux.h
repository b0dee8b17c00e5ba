#ifndef MUX_H
#define MUX_H

int start_mux(void);

#endif
