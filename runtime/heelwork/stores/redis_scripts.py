"""The Lua that the Redis store runs. Each script touches one key, so it runs whole on one node of a Cluster."""

from heelwork.stores.base import REVISION_LENGTH

GRANTS = (
    "+del +eval +evalsha +get +getrange +incr +info +persist +pexpire +pttl +scan +select +set +wait "
    "+zadd +zcard +zcount +zrange +zrem"
)
CLUSTER_GRANTS = "+asking '+cluster|slots' +command +exists"
"""Every command that the store sends, as ACL rules."""

CHANGED, SYNCING = "CHANGED", "SYNCING"


def script(parameters: str, body: str) -> str:
    """A script whose arguments are the server's state when it was judged, the copies to await, and `parameters`.

    It does nothing if that state has changed. Nor does one that must last (with 0 or more copies) while Redis syncs
    its append-only file: Redis would answer before writing to it, and a crash would lose what it had acknowledged.

    WAIT covers only what its own connection wrote, so before one the script writes to the key without changing it:
    what it merely read is then on the replica too.
    """
    return f"""
        local key, judged, copies = KEYS[1], ARGV[1], tonumber(ARGV[2])
        if judged ~= '' then
            local info = redis.call('INFO', 'replication')
            local _, replicas = info:gsub('state=online', '')
            if (info:match('master_replid:(%x+)') or '') .. ' ' .. replicas ~= judged then
                return redis.error_reply('{CHANGED} since it was judged')
            end
        end
        if copies and redis.call('INFO', 'persistence'):find('aof_pending_bio_fsync:[1-9]') then
            return redis.error_reply('{SYNCING} its append-only file')
        end
        local answer = (function({parameters}) {body} end)(unpack(ARGV, 3))
        if copies and copies > 0 then
            local left = redis.call('PTTL', key)
            if left == -2 then redis.pcall('SET', key, '') redis.call('DEL', key)
            elseif left == -1 then redis.call('PEXPIRE', key, 60000) redis.call('PERSIST', key)
            else redis.call('PEXPIRE', key, left) end
        end
        return answer"""


# A record is its revision followed by its data.
LOAD = script("", "return redis.call('GET', key)")
DELETE = script("", "redis.call('DEL', key)")
SWAP = script(
    "expected, value, ttl",
    f"""
    if redis.call('GETRANGE', key, 0, {REVISION_LENGTH - 1}) ~= expected then return redis.call('GET', key) end
    redis.call('SET', key, value, 'PX', ttl)
    return 1""",
)

COUNT = script(
    "ttl",
    """
    local count = redis.call('INCR', key)
    if count == 1 then redis.call('PEXPIRE', key, ttl) end
    return count""",
)

# An index is a sorted set, which lasts as long as the longest time that was asked for a member.
ADD = script(
    "name, rank, ttl",
    """
    local left = redis.call('PTTL', key)
    redis.call('ZADD', key, rank, name)
    if not ttl then redis.call('PERSIST', key)
    elseif left ~= -1 and left < tonumber(ttl) then redis.call('PEXPIRE', key, ttl) end""",
)
TALLY = script("name", "redis.call('ZADD', key, 'INCR', 1, name)")
REMOVE = script("name", "redis.call('ZREM', key, name)")
SIZE = script("", "return redis.call('ZCARD', key)")
# The cursor's place among members of its rank is found by bisection. Lua's own `>` would follow the server's locale.
MEMBERS = script(
    "rank, name, up_to, limit",
    """
    local function follows(other)
        for i = 1, math.min(#other, #name) do
            if other:byte(i) ~= name:byte(i) then return other:byte(i) > name:byte(i) end
        end
        return #other > #name
    end
    local low, high = redis.call('ZCOUNT', key, '-inf', '(' .. rank), redis.call('ZCOUNT', key, '-inf', rank)
    while low < high do
        local middle = math.floor((low + high) / 2)
        if follows(redis.call('ZRANGE', key, middle, middle)[1]) then high = middle else low = middle + 1 end
    end
    local stop = math.min(low + limit, redis.call('ZCOUNT', key, '-inf', up_to))
    if stop <= low then return {} end
    return redis.call('ZRANGE', key, low, stop - 1, 'WITHSCORES')""",
)

# Writes with every command that the other scripts use, and leaves nothing.
PROBE = script(
    "",
    """
    for _, command in ipairs({
        {'SET', key, 0, 'PX', 1000}, {'INCR', key}, {'GET', key}, {'GETRANGE', key, 0, 0}, {'PTTL', key},
        {'PERSIST', key}, {'PEXPIRE', key, 1000}, {'DEL', key}, {'ZADD', key, 0, ''}, {'ZCARD', key},
        {'ZCOUNT', key, 0, 0}, {'ZRANGE', key, 0, 0}, {'ZREM', key, ''}, {'SCAN', 0, 'COUNT', 1},
    }) do redis.call(unpack(command)) end""",
)
