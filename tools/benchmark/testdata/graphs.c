/* Follows pointers through a graph, a forest of sets, a trie and a skew heap, which together outgrow the caches. */
#include <stdio.h>

#define PHASE __attribute__((noinline)) static
enum { VERTICES = 120000, EDGES = 4 * VERTICES, PREFIXES = 400000, FANOUT = 8 };

struct vertex {
  struct edge *edges;
  struct vertex *parent, *next, *left, *right;
  unsigned seen, key;
};
struct edge {
  struct edge *next;
  struct vertex *to;
};
struct prefix {
  struct prefix *longer[FANOUT];
};

static struct vertex vertices[VERTICES];
static struct edge edges[EDGES];
static struct prefix prefixes[PREFIXES];
static unsigned used = 1, state = 1;

static unsigned draw(void) { return (state = state * 1664525 + 1013904223) >> 8; }

PHASE long search(unsigned mark) {
  long reached = 0;
  struct vertex *last = vertices;
  last->next = NULL, last->seen = mark;
  for (struct vertex *from = last; from; from = from->next)
    for (struct edge *edge = from->edges; edge; edge = edge->next)
      if (edge->to->seen != mark) last = last->next = edge->to, last->next = NULL, last->seen = mark, reached++;
  return reached;
}

static struct vertex *root(struct vertex *v) {
  while (v->parent != v) v = v->parent = v->parent->parent;
  return v;
}

PHASE long unite(void) {
  long joined = 0;
  for (int i = 0; i < VERTICES; i++) vertices[i].parent = &vertices[i];
  for (int i = 0; i < EDGES / 2; i++) {
    struct vertex *a = root(&vertices[draw() % VERTICES]), *b = root(edges[i].to);
    if (a != b) a->parent = b, joined++;
  }
  return joined;
}

PHASE long spell(void) {
  for (int i = 0; i < 80000; i++) {
    struct prefix *at = prefixes;
    for (unsigned word = draw() >> 6 | 1U << 18; word > 1 && used < PREFIXES; word /= FANOUT) {
      if (!at->longer[word % FANOUT]) at->longer[word % FANOUT] = &prefixes[used++];
      at = at->longer[word % FANOUT];
    }
  }
  return used;
}

static struct vertex *meld(struct vertex *a, struct vertex *b) {
  struct vertex *top = NULL, **slot = &top;
  while (a && b) {
    struct vertex *least = a->key <= b->key ? a : b;
    b = least == a ? b : a;
    *slot = least, a = least->right, least->right = least->left, slot = &least->left;
  }
  *slot = a ? a : b;
  return top;
}

PHASE long order(void) {
  long sum = 0;
  struct vertex *heap = NULL;
  for (struct vertex *v = vertices; v < vertices + VERTICES / 4; v++) {
    v->key = draw(), v->left = v->right = NULL;
    heap = meld(heap, v);
  }
  for (; heap; heap = meld(heap->left, heap->right)) sum = sum * 3 % 1000003 + heap->key;
  return sum;
}

int main(void) {
  for (struct edge *edge = edges; edge < edges + EDGES; edge++) {
    struct vertex *from = &vertices[draw() % VERTICES];
    edge->to = &vertices[draw() % VERTICES], edge->next = from->edges, from->edges = edge;
  }
  long sum = 0;
  for (unsigned round = 1; round <= 10; round++) sum += search(round) + unite() + spell() + order();
  printf("%ld\n", sum);
}
