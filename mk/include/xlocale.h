/*
 * xlocale.h
 *		Stands in for a header that glibc 2.26 merged into locale.h.  A server
 *		that was configured on an older system still includes it.
 */
#include <locale.h>
