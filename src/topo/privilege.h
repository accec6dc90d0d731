/* What this process, and programs started inside the sandbox, may do. */
#pragma once

#include <stdbool.h>

/* Root, and not merely of a user namespace. */
bool privilege_is_machine_root(void);

/*
 * Choosing a congestion control takes CAP_NET_ADMIN, which an ordinary user's programs would lose
 * at exec. This lets those of the calling thread keep it. It holds in the sandbox's own user
 * namespace only, and does nothing for root or for a thread that lacks it.
 */
void privilege_pass_on_net_admin(void);
