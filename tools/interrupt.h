/* Ends the command on Ctrl-C and its like with no half-written file left behind. */
#pragma once

void tk_interrupt_prepare (void);
