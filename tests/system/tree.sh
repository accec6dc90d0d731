# shellcheck shell=bash
# load: tolerant
# What `compare --tree` refuses before it builds anything.

export XDG_CACHE_HOME=$PWD/cache GIT_CONFIG_GLOBAL=/dev/null

commit() {
    git -C "my linux" add -A
    git -C "my linux" -c user.name=tests -c user.email=tests@localhost commit -q --allow-empty -m "$@"
}

# refused TEXT ARGUMENT...
refused() {
    exits 2 tcpbench compare "${@:2}"
    contains stderr "$1"
}

test_mistakes_are_named() {
    refused "--tree nowhere" --tree nowhere
    mkdir -p "my linux/net/ipv4"
    refused "git" --tree "my linux"
    git init -q "my linux"
    commit empty
    refused "is not the source of Linux" --tree "my linux"
    touch "my linux/net/ipv4/tcp.c"
    commit first --amend
    commit second
    refused "v9.9" --tree "my linux" --revs v9.9..HEAD
    refused "is not among the" --tree "my linux" --revs HEAD..HEAD~ --each
    printf 'CONFIG_MPTCP=y\r\nMPTCP_IPV6\r\n' >more.config
    refused 'more.config: line 2: "MPTCP_IPV6" is not like' --tree "my linux" --config more.config
    refused "tunnel" --tree "my linux" --engine tunnel
    refused "add --tree DIR" --revs HEAD
    refused "takes no --kernel" --tree "my linux" --kernel a --kernel b
    refused "--each cannot be sharded" --tree "my linux" --each --shard 1/2
}
