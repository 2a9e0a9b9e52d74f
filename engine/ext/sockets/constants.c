#include "ext/sockets/sockets.h"

#include <linux/filter.h>
#include <net/ethernet.h>
#include <netinet/tcp.h>

//@ const int AF_UNIX
//@ const int AF_INET
//@ const int AF_INET6
//@ const int AF_PACKET
//@ const int SOCK_STREAM
//@ const int SOCK_DGRAM
//@ const int SOCK_RAW
//@ const int SOCK_SEQPACKET
//@ const int SOCK_RDM
//@ const int SOCK_DCCP
//@ const int SOCK_CLOEXEC
//@ const int SOCK_NONBLOCK
//@ const int MSG_OOB
//@ const int MSG_WAITALL
//@ const int MSG_CTRUNC
//@ const int MSG_TRUNC
//@ const int MSG_PEEK
//@ const int MSG_DONTROUTE
//@ const int MSG_EOR
//@ const int MSG_EOF = MSG_FIN
//@ const int MSG_CONFIRM
//@ const int MSG_ERRQUEUE
//@ const int MSG_NOSIGNAL
//@ const int MSG_DONTWAIT
//@ const int MSG_MORE
//@ const int MSG_WAITFORONE
//@ const int MSG_CMSG_CLOEXEC
//@ const int SO_DEBUG
//@ const int SO_REUSEADDR
//@ const int SO_REUSEPORT
//@ const int SO_KEEPALIVE
//@ const int SO_DONTROUTE
//@ const int SO_LINGER
//@ const int SO_BROADCAST
//@ const int SO_OOBINLINE
//@ const int SO_SNDBUF
//@ const int SO_RCVBUF
//@ const int SO_SNDLOWAT
//@ const int SO_RCVLOWAT
//@ const int SO_SNDTIMEO
//@ const int SO_RCVTIMEO
//@ const int SO_TYPE
//@ const int SO_ERROR
//@ const int SO_BINDTODEVICE
//@ const int SOL_SOCKET
//@ const int SOMAXCONN
//@ const int SO_MARK
//@ const int SO_BPF_EXTENSIONS
//@ const int SO_BUSY_POLL
//@ const int SKF_AD_OFF
//@ const int SKF_AD_PROTOCOL
//@ const int SKF_AD_PKTTYPE
//@ const int SKF_AD_IFINDEX
//@ const int SKF_AD_NLATTR
//@ const int SKF_AD_NLATTR_NEST
//@ const int SKF_AD_MARK
//@ const int SKF_AD_QUEUE
//@ const int SKF_AD_HATYPE
//@ const int SKF_AD_RXHASH
//@ const int SKF_AD_CPU
//@ const int SKF_AD_ALU_XOR_X
//@ const int SKF_AD_VLAN_TAG
//@ const int SKF_AD_VLAN_TAG_PRESENT
//@ const int SKF_AD_PAY_OFFSET
//@ const int SKF_AD_MAX
//@ const int TCP_CONGESTION
//@ const int TCP_SYNCNT
//@ const int TCP_NODELAY
//@ const int TCP_DEFER_ACCEPT
//@ const int TCP_KEEPIDLE
//@ const int TCP_KEEPINTVL
//@ const int TCP_KEEPCNT
//@ const int PHP_NORMAL_READ
//@ const int PHP_BINARY_READ
//@ const int MCAST_JOIN_GROUP
//@ const int MCAST_LEAVE_GROUP
//@ const int MCAST_BLOCK_SOURCE
//@ const int MCAST_UNBLOCK_SOURCE
//@ const int MCAST_JOIN_SOURCE_GROUP
//@ const int MCAST_LEAVE_SOURCE_GROUP
//@ const int IP_MULTICAST_IF
//@ const int IP_MULTICAST_TTL
//@ const int IP_MULTICAST_LOOP
//@ const int IP_BIND_ADDRESS_NO_PORT
//@ const int IPV6_MULTICAST_IF
//@ const int IPV6_MULTICAST_HOPS
//@ const int IPV6_MULTICAST_LOOP
//@ const int IPV6_V6ONLY
//@ const int SOCKET_EPERM = EPERM
//@ const int SOCKET_ENOENT = ENOENT
//@ const int SOCKET_EINTR = EINTR
//@ const int SOCKET_EIO = EIO
//@ const int SOCKET_ENXIO = ENXIO
//@ const int SOCKET_E2BIG = E2BIG
//@ const int SOCKET_EBADF = EBADF
//@ const int SOCKET_EAGAIN = EAGAIN
//@ const int SOCKET_ENOMEM = ENOMEM
//@ const int SOCKET_EACCES = EACCES
//@ const int SOCKET_EFAULT = EFAULT
//@ const int SOCKET_ENOTBLK = ENOTBLK
//@ const int SOCKET_EBUSY = EBUSY
//@ const int SOCKET_EEXIST = EEXIST
//@ const int SOCKET_EXDEV = EXDEV
//@ const int SOCKET_ENODEV = ENODEV
//@ const int SOCKET_ENOTDIR = ENOTDIR
//@ const int SOCKET_EISDIR = EISDIR
//@ const int SOCKET_EINVAL = EINVAL
//@ const int SOCKET_ENFILE = ENFILE
//@ const int SOCKET_EMFILE = EMFILE
//@ const int SOCKET_ENOTTY = ENOTTY
//@ const int SOCKET_ENOSPC = ENOSPC
//@ const int SOCKET_ESPIPE = ESPIPE
//@ const int SOCKET_EROFS = EROFS
//@ const int SOCKET_EMLINK = EMLINK
//@ const int SOCKET_EPIPE = EPIPE
//@ const int SOCKET_ENAMETOOLONG = ENAMETOOLONG
//@ const int SOCKET_ENOLCK = ENOLCK
//@ const int SOCKET_ENOSYS = ENOSYS
//@ const int SOCKET_ENOTEMPTY = ENOTEMPTY
//@ const int SOCKET_ELOOP = ELOOP
//@ const int SOCKET_EWOULDBLOCK = EWOULDBLOCK
//@ const int SOCKET_ENOMSG = ENOMSG
//@ const int SOCKET_EIDRM = EIDRM
//@ const int SOCKET_ECHRNG = ECHRNG
//@ const int SOCKET_EL2NSYNC = EL2NSYNC
//@ const int SOCKET_EL3HLT = EL3HLT
//@ const int SOCKET_EL3RST = EL3RST
//@ const int SOCKET_ELNRNG = ELNRNG
//@ const int SOCKET_EUNATCH = EUNATCH
//@ const int SOCKET_ENOCSI = ENOCSI
//@ const int SOCKET_EL2HLT = EL2HLT
//@ const int SOCKET_EBADE = EBADE
//@ const int SOCKET_EBADR = EBADR
//@ const int SOCKET_EXFULL = EXFULL
//@ const int SOCKET_ENOANO = ENOANO
//@ const int SOCKET_EBADRQC = EBADRQC
//@ const int SOCKET_EBADSLT = EBADSLT
//@ const int SOCKET_ENOSTR = ENOSTR
//@ const int SOCKET_ENODATA = ENODATA
//@ const int SOCKET_ETIME = ETIME
//@ const int SOCKET_ENOSR = ENOSR
//@ const int SOCKET_ENONET = ENONET
//@ const int SOCKET_EREMOTE = EREMOTE
//@ const int SOCKET_ENOLINK = ENOLINK
//@ const int SOCKET_EADV = EADV
//@ const int SOCKET_ESRMNT = ESRMNT
//@ const int SOCKET_ECOMM = ECOMM
//@ const int SOCKET_EPROTO = EPROTO
//@ const int SOCKET_EMULTIHOP = EMULTIHOP
//@ const int SOCKET_EBADMSG = EBADMSG
//@ const int SOCKET_ENOTUNIQ = ENOTUNIQ
//@ const int SOCKET_EBADFD = EBADFD
//@ const int SOCKET_EREMCHG = EREMCHG
//@ const int SOCKET_ERESTART = ERESTART
//@ const int SOCKET_ESTRPIPE = ESTRPIPE
//@ const int SOCKET_EUSERS = EUSERS
//@ const int SOCKET_ENOTSOCK = ENOTSOCK
//@ const int SOCKET_EDESTADDRREQ = EDESTADDRREQ
//@ const int SOCKET_EMSGSIZE = EMSGSIZE
//@ const int SOCKET_EPROTOTYPE = EPROTOTYPE
//@ const int SOCKET_ENOPROTOOPT = ENOPROTOOPT
//@ const int SOCKET_EPROTONOSUPPORT = EPROTONOSUPPORT
//@ const int SOCKET_ESOCKTNOSUPPORT = ESOCKTNOSUPPORT
//@ const int SOCKET_EOPNOTSUPP = EOPNOTSUPP
//@ const int SOCKET_EPFNOSUPPORT = EPFNOSUPPORT
//@ const int SOCKET_EAFNOSUPPORT = EAFNOSUPPORT
//@ const int SOCKET_EADDRINUSE = EADDRINUSE
//@ const int SOCKET_EADDRNOTAVAIL = EADDRNOTAVAIL
//@ const int SOCKET_ENETDOWN = ENETDOWN
//@ const int SOCKET_ENETUNREACH = ENETUNREACH
//@ const int SOCKET_ENETRESET = ENETRESET
//@ const int SOCKET_ECONNABORTED = ECONNABORTED
//@ const int SOCKET_ECONNRESET = ECONNRESET
//@ const int SOCKET_ENOBUFS = ENOBUFS
//@ const int SOCKET_EISCONN = EISCONN
//@ const int SOCKET_ENOTCONN = ENOTCONN
//@ const int SOCKET_ESHUTDOWN = ESHUTDOWN
//@ const int SOCKET_ETOOMANYREFS = ETOOMANYREFS
//@ const int SOCKET_ETIMEDOUT = ETIMEDOUT
//@ const int SOCKET_ECONNREFUSED = ECONNREFUSED
//@ const int SOCKET_EHOSTDOWN = EHOSTDOWN
//@ const int SOCKET_EHOSTUNREACH = EHOSTUNREACH
//@ const int SOCKET_EALREADY = EALREADY
//@ const int SOCKET_EINPROGRESS = EINPROGRESS
//@ const int SOCKET_EISNAM = EISNAM
//@ const int SOCKET_EREMOTEIO = EREMOTEIO
//@ const int SOCKET_EDQUOT = EDQUOT
//@ const int SOCKET_ENOMEDIUM = ENOMEDIUM
//@ const int SOCKET_EMEDIUMTYPE = EMEDIUMTYPE
//@ const int IPPROTO_IP
//@ const int IPPROTO_IPV6
//@ const int SOL_TCP
//@ const int SOL_UDP = IPPROTO_UDP
//@ const int SOL_UDPLITE = IPPROTO_UDPLITE
//@ const int IPPROTO_ICMP
//@ const int IPPROTO_ICMPV6
//@ const int IPV6_UNICAST_HOPS
//@ const int AI_PASSIVE
//@ const int AI_CANONNAME
//@ const int AI_NUMERICHOST
//@ const int AI_V4MAPPED
//@ const int AI_ALL
//@ const int AI_ADDRCONFIG
//@ const int AI_IDN
//@ const int AI_CANONIDN
//@ const int AI_NUMERICSERV
//@ const int IPV6_RECVPKTINFO
//@ const int IPV6_PKTINFO
//@ const int IPV6_RECVHOPLIMIT
//@ const int IPV6_HOPLIMIT
//@ const int IPV6_RECVTCLASS
//@ const int IPV6_TCLASS
//@ const int SCM_RIGHTS
//@ const int SCM_CREDENTIALS
//@ const int SO_PASSCRED
//@ const int SO_DETACH_FILTER
//@ const int TCP_QUICKACK
//@ const int TCP_REPAIR
//@ const int IP_MTU_DISCOVER
//@ const int IP_PMTUDISC_DO
//@ const int IP_PMTUDISC_DONT
//@ const int IP_PMTUDISC_WANT
//@ const int IP_PMTUDISC_PROBE
//@ const int IP_PMTUDISC_INTERFACE
//@ const int IP_PMTUDISC_OMIT
//@ const int ETH_P_IP
//@ const int ETH_P_IPV6
//@ const int ETH_P_LOOP
//@ const int ETH_P_ALL
//@ const int SHUT_RD
//@ const int SHUT_WR
//@ const int SHUT_RDWR
