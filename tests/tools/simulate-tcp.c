/* simulate-tcp "KEY=VALUE ...": a pcap of the unit tests' simulated TCP, on standard output. */
#include "../unit/capture/packets.h"

int main(int count, char **arguments)
{
    AUTO(arena) *arena = arena_new();
    const struct packets trace = packets_simulate(arena, count > 1 ? arguments[1] : "");
    packets_write_pcap(&trace, stdout);
    return fflush(stdout) != 0;
}
