// Places an entity's facts as a tree: the entity, then a branch for each relation, then its leaves.

const MOST_LEAVES = 30;
const ROW_HEIGHT = 52; // a label of three lines fits
const BRANCH_GAP = 12;
const TWO_SIDES_FROM = 800;
const MARGIN = 16;

/** Coordinates are from the drawing's centre. Each link is { edge, outward, wording, entity }. */
export function layOut(links, width) {
  const distinct = distinctLinks(links);
  const branches = branchesOf(distinct.slice(0, MOST_LEAVES));
  const twoSides = width >= TWO_SIDES_FROM && branches.length > 1;
  const sides = [
    { direction: 1, branches: [], height: 0 },
    { direction: -1, branches: [], height: 0 },
  ];
  for (const branch of branches) {
    const side = twoSides && sides[1].height < sides[0].height ? sides[1] : sides[0];
    side.branches.push(branch);
    side.height += branch.leaves.length * ROW_HEIGHT + BRANCH_GAP;
  }

  const leafWidth = twoSides ? 150 : Math.min(220, width * 0.33);
  const centreWidth = Math.min(100, width * 0.19);
  const leafX = width / 2 - leafWidth / 2 - MARGIN;
  const centreX = twoSides ? 0 : centreWidth / 2 + MARGIN - width / 2;
  const branchX = (centreX + centreWidth / 2 + leafX - leafWidth / 2) / 2 - 8;
  for (const { direction, branches, height } of sides) {
    let top = (BRANCH_GAP - height) / 2;
    for (const branch of branches) {
      const rows = branch.leaves.length;
      branch.leaves.forEach((leaf, n) => {
        leaf.place = { x: direction * leafX, y: top + (n + 0.5) * ROW_HEIGHT };
      });
      branch.place = { x: direction * branchX, y: top + (rows * ROW_HEIGHT) / 2 };
      top += rows * ROW_HEIGHT + BRANCH_GAP;
    }
  }
  const height = Math.max(sides[0].height, sides[1].height, 2 * ROW_HEIGHT) + 2 * MARGIN;
  return {
    branches,
    centreX,
    centreWidth,
    leafWidth,
    height,
    isWhole: distinct.length <= MOST_LEAVES,
  };
}

/** Several pages may state one fact. The list has them all, and the drawing the first. */
function distinctLinks(links) {
  const first = new Map();
  for (const link of links) {
    const key = [link.edge.fact.relation, link.outward, link.wording.toLowerCase()].join();
    if (!first.has(key)) first.set(key, link);
  }
  return [...first.values()];
}

function branchesOf(links) {
  const branches = new Map();
  for (const link of links) {
    const { outward, edge } = link;
    const key = [edge.fact.relation, outward].join();
    if (!branches.has(key)) {
      branches.set(key, {
        relation: edge.fact.relation,
        warning: edge.warning,
        outward,
        leaves: [],
      });
    }
    branches.get(key).leaves.push({ ...link });
  }
  return [...branches.values()];
}
