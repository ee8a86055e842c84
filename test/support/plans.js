/** A wave plan. A task is its title, or `{title, id, after, files, acceptance, text}`; ids count from 1. */
export function planOf(tasks) {
  const sections = tasks.map((task, index) => {
    const {
      id = index + 1,
      title = `Step ${id}`,
      after = [],
      files = [],
      acceptance,
      text = '',
    } = typeof task === 'string' ? { title: task } : task;
    return [
      `### Task ${id}: ${title}`,
      `**Blocked by:** ${after.map((other) => `Task ${other}`).join(', ') || 'none'}`,
      files.length > 0 && `**Files:**\n${files.map((file) => `- Modify: \`${file}\``).join('\n')}`,
      acceptance && `**Acceptance:**\n- Run: \`${acceptance}\``,
      text,
    ];
  });
  const blocks = ['# Garden', '**Goal:** Grow tomatoes.', ...sections.flat()];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

export function chainOf(length) {
  return Array.from({ length }, (_, index) => ({ after: index > 0 ? [index] : [] }));
}
